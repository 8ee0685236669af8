"""The failures that a site knows, and has accepted with a reason."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue, Defect, defect_named
from rmaguard.results.result import Result
from rmaguard.system.errors import Refusal
from rmaguard.system.toml_table import Table

FORMAT = 1


@dataclass(frozen=True)
class Acceptance:
    defect: Defect | None
    case: re.Pattern[str]
    configuration: str
    mpi: re.Pattern[str]
    reason: str

    def concerns(self, result: Result) -> bool:
        return self.configuration in ("", result.configuration) and self.case.search(result.case) is not None

    def forgives(self, result: Result) -> bool:
        return (
            result.is_red and self.concerns(result) and (not self.defect or result.defect == self.defect.name)
        )

    def now_passes(self, results: Sequence[Result]) -> bool:
        own = [r for r in results if self.concerns(r) and (not self.defect or self.defect.has_case(r.case))]
        return any(r.verdict == "pass" and not r.guarded for r in own) and not any(map(self.forgives, own))

    def __str__(self) -> str:
        return f"{self.defect.name if self.defect else self.case.pattern} ({self.reason})"


def _acceptance(table: Table, catalogue: Catalogue) -> Acceptance:
    name, case, reason = table.get("defect", str, ""), table.pattern("case", ""), table.prose("reason")
    if not reason or not (name or case.pattern):
        raise table.refusal("it needs a `reason`, and a `defect` or a `case`")
    try:
        defect = defect_named(catalogue, name) if name else None
    except Refusal as refusal:
        raise table.refusal(str(refusal)) from None
    mpi = re.compile(table.pattern("mpi", "").pattern, re.IGNORECASE)
    return Acceptance(defect, case, table.prose("configuration", "").lower(), mpi, reason)


def read_acceptances(path: Path | None, catalogue: Catalogue) -> list[Acceptance]:
    if path is None:
        return []
    table = Table.load(path, FORMAT)
    acceptances = [_acceptance(entry, catalogue) for entry in table.tables("accept")]
    table.refuse_unread_keys()
    return acceptances


def apply_acceptances(
    acceptances: Sequence[Acceptance], mpi: str, results: Sequence[Result]
) -> tuple[list[Result], list[str]]:
    """Returns the results with the accepted failures marked, and the acceptances whose cases now pass."""
    own = [acceptance for acceptance in acceptances if acceptance.mpi.search(mpi)]
    marked = [replace(r, accepted=next((a.reason for a in own if a.forgives(r)), None)) for r in results]
    return marked, [str(acceptance) for acceptance in own if acceptance.now_passes(results)]
