"""What all the launches of one check have in common, and how each is started."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.placement import Placement, simulated_network
from rmaguard.checking.plan import Batch, Case, Setup
from rmaguard.guard.choice import ON_TRIAL, guard_for
from rmaguard.guard.preload import foreign_entries, preloading
from rmaguard.guard.saved_check import CHOICE, read_saved_check
from rmaguard.guard.selection import read_selection
from rmaguard.guard.variables import OF_A_SITE
from rmaguard.mpi.builds import Build
from rmaguard.mpi.families import launcher_of
from rmaguard.mpi.families.family import LOOPBACK
from rmaguard.mpi.installation import Installation
from rmaguard.system.paths import SOURCE_ROOT, cache_root
from rmaguard.system.simulated_hosts import SimulatedHosts

# A launcher that sees one of these would start its ranks in the allocation, and not on simulated hosts.
SCHEDULERS = ("SLURM_", "PBS_", "LSB_", "SGE_", "PE_HOSTFILE", "FLUX_", "COBALT_")


@dataclass(frozen=True)
class Testbed:
    installation: Installation
    build: Build
    catalogue: Catalogue
    user_settings: Mapping[str, str] = field(default_factory=dict)
    jobs: int = 1
    saved_check: Path | None = None
    hdf5: Path | None = None  # a module in place of the build's own
    io_directory: Path | None = None
    placement: Placement = field(default_factory=Placement)
    simulation: SimulatedHosts | None = None

    def prepare(
        self, batch: Batch, temporary: Path, reports: Path, more: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """Writes the launch's input files into `reports`, and returns its command and environment."""

        def write(name: str, lines: Iterable[object]) -> None:
            (reports / name).write_text("".join(f"{line}\n" for line in lines), errors="surrogateescape")

        case, setup = batch.cases[0], batch.setup
        write("cases", (case.gtest_name for case in batch.cases))
        environment = {**self._unguarded_environment(setup, temporary, case), **more}
        environment["RMAGUARD_REPORTS"] = str(reports)
        environment[CHOICE] = str(self.saved_check or "none")
        if (hdf5 := self.hdf5 or self.build.hdf5).exists():
            environment["RMAGUARD_HDF5_MODULE"] = str(hdf5)
        if case.variant:
            environment["RMAGUARD_VARIANT"] = case.variant
            environment.update(self.installation.family.quick_abort_settings())
        if case.ranks * self.jobs > len(os.sched_getaffinity(0)):
            environment["RMAGUARD_YIELD"] = "1"

        launcher = self.placement.command(self.installation, case, setup.configuration.in_blocks)
        if not case.stage:
            if setup.guarded:
                saved = read_saved_check(self.installation.launcher, environment)
                selection = read_selection(self.catalogue, environment, lambda _: None)
                guard = guard_for(self.installation.release, self.catalogue, saved, selection, self.build)
                environment.update(guard.changes(environment))
            if self.simulation:
                launcher = [*self.simulation.on_first(reports.parent), *launcher]
            elif self.placement.hosts and not self.placement.launcher:
                names = [name for name, value in environment.items() if os.environ.get(name) != value]
                forward = launcher_of(self.installation.release).forward
                launcher = forward([*launcher, "./cases"], environment, names, lambda _, value: value)[:-1]
            return [*launcher, *self._executable()], environment

        write("launcher", launcher)
        write("executable", self._executable())
        if setup.guarded:
            environment[ON_TRIAL] = "1"
            environment["RMAGUARD_CACHE"] = str(cache_root())
            environment["RMAGUARD_LIBRARIES"] = str(self.build.shim.parent)
            run = ["run", "--mpi", self.installation.wrapper, "--"]
            write("guard", [sys.executable, SOURCE_ROOT / "rmaguard", *run])
            write("bare-preload", map("=".join, preloading(environment, [self.build.shim]).items()))
        return ["./cases"], environment

    def _unguarded_environment(self, setup: Setup, temporary: Path, case: Case) -> dict[str, str]:
        """A launch's environment. --env overrides the caller's, but not the configuration or a cure."""
        family = self.installation.family
        settings = family.test_settings(self.installation.release)
        if self.placement.spreads(case):
            settings = {name: value for name, value in settings.items() if value != LOOPBACK}
        hidden = ("GTEST_", *OF_A_SITE, *(SCHEDULERS if self.simulation else ()))
        environment = {
            **settings,
            **{name: value for name, value in os.environ.items() if not name.startswith(hidden)},
            **(simulated_network(self.installation) if self.simulation else {}),
            **{name: value for name, value in self.user_settings.items() if name != "LD_PRELOAD"},
            **setup.configuration.settings,
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary)),
            **family.temporary_settings(temporary),
        }
        # These would outrank the TMPDIR that a stage gives its jobs.
        for name in family.temporary_settings(temporary) if case.stage else ():
            del environment[name]
        environment.update(setup.cure)
        environment.update(preloading(environment, [self.build.injector]))
        return environment

    def _executable(self) -> list[str]:
        """The command of a rank. It adds the user's preload, which may need libmpi, for ranks only."""
        preloads = ":".join(foreign_entries(self.user_settings.get("LD_PRELOAD", "")))
        return (
            ["sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"', preloads, "./cases"]
            if preloads
            else ["./cases"]
        )
