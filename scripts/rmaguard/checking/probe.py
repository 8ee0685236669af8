"""The probe: a first launch under each configuration, which shows the components really in use."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rmaguard.checking.launch import Launch
from rmaguard.checking.observation import Observation
from rmaguard.checking.plan import FLAVORS
from rmaguard.mpi.families.family import Configuration
from rmaguard.mpi.installation import Installation
from rmaguard.system.errors import Refusal


@dataclass(frozen=True)
class Probe:
    """What the probe job found. `served` maps each window flavor that works to its osc component."""

    configuration: Configuration
    library: str
    served: Mapping[str, str]
    shmem: frozenset[str]
    noise: frozenset[str]
    problem: str
    seconds: float = 0.0
    io: str = ""  # the back end of MPI-IO, less its version
    fabric: str = ""
    has_started: bool = True  # whether MPI_Init returned
    failed_flavors: Sequence[str] = ()  # Each is one failure of the probe, and not one of every case.

    @property
    def unserved_flavors(self) -> list[str]:
        """The window flavors that have failed, and those that a forced osc component lacks."""
        forced = "osc" in self.configuration.components
        return [f for f in FLAVORS if f in self.failed_flavors or (forced and f not in self.served)]

    @property
    def obstacle(self) -> str:
        """Why no case can run under this configuration, if none can."""
        forced = self.configuration.components
        if (self.configuration.settings and not self.has_started) or (
            forced and not self.served and not self.failed_flavors
        ):
            return f"no window can be made under {self.configuration.name}. {self.problem}".strip()
        for framework, found in (("osc", set(self.served.values())), ("shmem", self.shmem)):
            if framework in forced and found - {forced[framework]}:
                return f"{framework}={forced[framework]} was asked for, but {', '.join(sorted(found))} served"
        if "io" in forced and not (self.io and forced["io"].startswith(self.io)):
            return f"io={forced['io']} was asked for, but {self.io or 'nothing'} served"
        if "shmem" in forced and not self.shmem:
            return f"no window uses a shmem segment under {self.configuration.name}"
        return ""

    def repeats(self, default: Probe) -> bool:
        """Whether this configuration selects only components that the default selects too."""
        return (
            self is not default
            and not self.configuration.is_network
            and self.served.items() <= default.served.items()
            and self.shmem <= default.shmem
            and self.io == default.io
        )

    @property
    def components(self) -> str:
        return components_text(self.served, self.shmem)


def components_text(served: Mapping[str, str], shmem: Iterable[str]) -> str:
    osc = ",".join(dict.fromkeys(filter(None, served.values())))
    pairs = (("osc", osc), ("shmem", ",".join(sorted(shmem))))
    return " ".join(f"{framework}={names}" for framework, names in pairs if names)


def libraries_loaded(launch: Launch) -> set[str]:
    events = (event for journal in launch.journals for event in journal.events)
    return {os.path.realpath(event.text) for event in events if event.kind == "library"}


def verify_identity(launch: Launch, installation: Installation, linked: Sequence[str]) -> None:
    """Raises Refusal if the ranks loaded another MPI library, or did not form one MPI_COMM_WORLD."""
    expected = {os.path.realpath(library) for library in linked}
    # A static libmpi is part of the executable, and cannot be the wrong one.
    if not any(library.endswith(".a") for library in expected):
        for library in libraries_loaded(launch) - expected:
            raise Refusal(
                f"the cases were built for {installation.release} with {installation.wrapper}, "
                f"but a rank loaded {library}: look at LD_LIBRARY_PATH and LD_PRELOAD"
            )
    ranks = launch.batch.cases[0].ranks
    if any(not journal.is_guest and journal.world_size not in (0, ranks) for journal in launch.journals):
        raise Refusal(
            f"the wrapper and the launcher do not belong together: {installation.launcher} started {ranks} "
            f"processes built with {installation.wrapper}, and each found itself alone"
        )


def flavors_blamed_by(observation: Observation) -> set[str]:
    return {value for sign in observation.signs for name, value in sign.facts if name == "flavor"}


def read_probe(launch: Launch, observation: Observation) -> Probe:
    problems = [observation.broken, *(sign.text for sign in observation.signs)]
    return Probe(
        configuration=launch.batch.setup.configuration,
        library=min(libraries_loaded(launch), default=""),
        served={name: value for name, value in observation.facts if name in FLAVORS},
        shmem=frozenset(value for name, value in observation.facts if name == "shmem"),
        noise=frozenset(sign.shape for sign in observation.signs if sign.symptom in ("warning", "leak")),
        problem=next(filter(None, problems), ""),
        seconds=launch.seconds,
        io=dict(observation.facts).get("io", ""),
        fabric=dict(observation.facts).get("fabric", ""),
        has_started=any(journal.rank is not None for journal in launch.journals),
        failed_flavors=sorted(flavors_blamed_by(observation)),
    )
