"""The result of one case under one configuration, guarded or unguarded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rmaguard.catalogue.signatures import Circumstances

VERDICTS = ("pass", "fail", "hazard", "unsupported", "broken")


@dataclass(frozen=True)
class Result:
    case: str
    configuration: str
    guarded: bool
    verdict: str
    defect: str | None = None
    detail: str = ""
    symptom: str | None = None
    shape: str = ""
    causes: frozenset[str] = frozenset()  # of all its signs
    evidence: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    accepted: str | None = None  # the site's reason
    harmed: bool = False  # whether it is guarded, and worse than unguarded
    symptoms: tuple[str, ...] = ()  # of all its signs
    facts: Mapping[str, Sequence[str]] = field(
        default_factory=dict, hash=False
    )  # of the case and its worst sign
    needs_neighbours: bool = False  # whether it passed when it ran again in a launch of its own
    circumstances: Circumstances | None = None  # not stored

    @property
    def is_red(self) -> bool:
        return self.verdict in ("fail", "hazard")

    @property
    def was_tested(self) -> bool:
        return self.verdict not in ("unsupported", "broken")

    @property
    def is_unexplained(self) -> bool:
        return self.verdict == "broken" or (self.is_red and self.defect is None)

    @property
    def was_told(self) -> bool:
        """Whether the guard said that it cannot cure the defect in this case."""
        return any(f"cannot cure {self.defect} in " in line for line in self.output)

    @property
    def cause(self) -> str:
        """The key that groups results into findings: the defect's name, or else the failure's shape."""
        return self.defect or self.shape
