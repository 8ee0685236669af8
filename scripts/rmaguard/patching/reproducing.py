"""Builds a standalone C file with an MPI's wrapper, and starts it as its first comment says."""

from __future__ import annotations

import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rmaguard.catalogue.reproducers import Reproducer
from rmaguard.checking.placement import parse_placement, premises, simulated_network
from rmaguard.checking.testbed import SCHEDULERS
from rmaguard.patching.sides import Side
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.paths import cache_root
from rmaguard.system.processes import ProcessTree
from rmaguard.system.steps import StepFailed, run_step

SECONDS_TO_HANG = 60
LONGEST_OUTPUT = 1 << 16


@dataclass(frozen=True)
class ReproducerRun:
    status: int | None  # None if it did not end
    output: str

    def __str__(self) -> str:
        if self.status is None:
            return f"did not end within {SECONDS_TO_HANG} seconds"
        return f"exited with {self.status}"


def _wait(tree: ProcessTree) -> bool:
    for _ in range(10 * SECONDS_TO_HANG):
        stop_if_interrupted()
        if tree.ends_within(0.1):
            return True
    return False


def try_reproducer(reproducer: Reproducer, side: Side) -> ReproducerRun:
    side.enter()
    mpi, placement = side.installation, parse_placement(None, None, reproducer.hosts)
    per_host = -(-reproducer.ranks // (reproducer.hosts or 1)) if reproducer.in_blocks else 1
    with tempfile.TemporaryDirectory(prefix="reproducer-", dir=cache_root()) as name:
        folder = Path(name)
        (folder / "reproducer.c").write_bytes(reproducer.source)
        # Some wrappers name a compiler that is not installed, or leave their library out of the search path.
        compiler = dict.fromkeys(("OMPI_CC", "MPICH_CC"), os.environ.get("CC", "cc"))
        search_path = f"-Wl,-rpath,{mpi.wrapper.parents[1] / 'lib'}"
        try:
            command = [mpi.wrapper, "reproducer.c", "-pthread", search_path, "-o", "reproducer"]
            run_step("mpicc", command, folder, folder / "build.log", settings=compiler)
        except StepFailed as failure:
            raise Refusal(f"the C file does not compile:\n{failure.excerpt}") from None

        *launcher, _, _ = mpi.start(reproducer.ranks, placement.hosts, per_host)  # less its `-n N`
        script = f'mpiexec() {{ command {shlex.join(launcher)} "$@"; }}; {reproducer.launch}'
        with premises(placement, None) as (_, hosts):
            environment = {
                **mpi.family.test_settings(mpi.release),
                **{n: value for n, value in os.environ.items() if not (hosts and n.startswith(SCHEDULERS))},
                **(simulated_network(mpi) if hosts else {}),
                **mpi.family.quick_abort_settings(),
                **side.settings,
            }
            way_in = hosts.on_first(folder) if hosts else []
            tree = ProcessTree([*way_in, "bash", "-c", script], environment, folder, folder / "output")
            try:
                has_ended = _wait(tree)
            finally:
                tree.ask_to_end(seconds=5)
                status = tree.end()
        with (folder / "output").open(errors="replace") as output:
            return ReproducerRun(status if has_ended else None, output.read(LONGEST_OUTPUT))
