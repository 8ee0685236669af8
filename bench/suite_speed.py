#!/usr/bin/env python3
"""Times the suite in units of one empty 4-rank launch, and says where the time goes, without the build.

usage: bench/suite_speed.py [MPI]
"""

from __future__ import annotations

import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from rmaguard.catalogue.defects import load_catalogue  # noqa: E402
from rmaguard.checking.launch import Ending, Launch, launch  # noqa: E402
from rmaguard.checking.progress import Progress  # noqa: E402
from rmaguard.checking.survey import Request, survey  # noqa: E402
from rmaguard.mpi.builds import build_cases  # noqa: E402
from rmaguard.mpi.installation import Installation, find_installation  # noqa: E402
from rmaguard.system.paths import temporary_root  # noqa: E402

EMPTY_JOB = "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n"
TARGETS = (
    ("the quick check", Request(quick=True, guarded=False, configuration="default"), 25),
    ("osc/ on the default configuration", Request(only=["^osc/"], configuration="default"), 35),
    ("the default check", Request(), 175),
)


def seconds_of(command: Sequence[str], environment: Mapping[str, str]) -> float:
    start = time.monotonic()
    subprocess.run(command, env={**os.environ, **environment}, capture_output=True, check=True)
    return time.monotonic() - start


def unit_of(installation: Installation) -> float:
    family = installation.family
    with tempfile.TemporaryDirectory(dir=temporary_root(os.environ)) as directory:
        source, program = Path(directory, "empty.c"), f"{directory}/empty"
        source.write_text(EMPTY_JOB)
        rpath = f"-Wl,-rpath,{installation.wrapper.parents[1]}/lib"
        seconds_of(
            [str(installation.wrapper), str(source), "-o", program, rpath],
            {"OMPI_CC": "cc", "MPICH_CC": "cc"},
        )
        job = [*installation.start(4), program]
        settings = {**family.test_settings(installation.release), "TMPDIR": directory}
        settings.pop("HWLOC_COMPONENTS", None)  # The unit is a job as a user starts it.
        return statistics.median(seconds_of(job, settings) for _ in range(9))


def kind_of(launched: Launch) -> str:
    if launched.ending is Ending.HUNG:
        return "hang until the watchdog ends them"
    if launched.batch.cases[0].stage:
        return "start jobs of their own"
    return (
        "run over 10 cases"
        if min((j.cases_ended for j in launched.journals), default=0) > 10
        else "are short"
    )


def profile(installation: Installation, request: Request, unit: float) -> None:
    kinds: dict[str, list[float]] = {}

    def noting(*arguments: Any) -> Launch:
        launched = launch(*arguments)
        kinds.setdefault(kind_of(launched), []).append(launched.seconds)
        return launched

    before = os.times()
    with mock.patch("rmaguard.checking.runner.launch", noting):
        survey(installation, request, load_catalogue(), Progress(io.StringIO()))
    user, system, jobs_user, jobs_system, seconds = (now - then for now, then in zip(os.times(), before))
    print(f"  {seconds:.0f} s, or {seconds / unit:.0f} units")
    print(f"  CPU: {user + system:.0f} s in Python, {jobs_user + jobs_system:.0f} s in the jobs")
    for kind, times in sorted(kinds.items()):
        print(f"  {len(times)} launches {kind}: {sum(times):.0f} s, side by side with the others")


def main() -> None:
    installation = find_installation(sys.argv[1] if len(sys.argv) > 1 else None)
    build_cases(installation, print)
    unit = unit_of(installation)
    print(f"{installation.release}: one empty launch takes {unit:.2f} s")
    for title, request, target in TARGETS:
        print(f"{title}, with a target of {target} units:")
        profile(installation, request, unit)


if __name__ == "__main__":
    main()
