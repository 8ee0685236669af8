"""The failures that a site knows, and has accepted with a reason."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue, Defect, defect_named
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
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
    place: str  # its number and its file

    def has_case(self, name: str) -> bool:
        return self.case.search(name) is not None and (not self.defect or self.defect.has_case(name))

    def concerns(self, result: Result) -> bool:
        return self.configuration in ("", result.configuration) and self.case.search(result.case) is not None

    def forgives(self, result: Result) -> bool:
        return (
            result.is_red and self.concerns(result) and (not self.defect or result.defect == self.defect.name)
        )

    def now_passes(self, results: Sequence[Result]) -> bool:
        own = [r for r in results if self.concerns(r) and self.has_case(r.case)]
        return any(r.verdict == "pass" and not r.guarded for r in own) and not any(map(self.forgives, own))

    def __str__(self) -> str:
        return f"{self.defect.name if self.defect else self.case.pattern} ({self.reason})"


@dataclass(frozen=True)
class Scope:
    """What an installation could be checked with, whichever part of it a check has run."""

    mpi: str
    cases: Collection[str]
    sweeps: Collection[str]  # topics whose cases get their names only as they run
    configurations: Collection[str]
    is_narrowed: bool  # whether the user has left out some cases or configurations


def _acceptance(table: Table, place: str, catalogue: Catalogue) -> Acceptance:
    name, case, reason = table.get("defect", str, ""), table.pattern("case", ""), table.prose("reason")
    if not reason or not (name or case.pattern):
        raise table.refusal("it needs a `reason`, and a `defect` or a `case`")
    try:
        defect = defect_named(catalogue, name) if name else None
    except Refusal as refusal:
        raise table.refusal(str(refusal)) from None
    mpi = re.compile(table.pattern("mpi", "").pattern, re.IGNORECASE)
    return Acceptance(defect, case, table.prose("configuration", "").lower(), mpi, reason, place)


def read_acceptances(path: Path | None, catalogue: Catalogue) -> list[Acceptance]:
    if path is None:
        return []
    table = Table.load(path, FORMAT)
    acceptances = [
        _acceptance(entry, f"entry {number} of {path}", catalogue)
        for number, entry in enumerate(table.tables("accept"), 1)
    ]
    table.refuse_unread_keys()
    return acceptances


def apply_acceptances(
    acceptances: Sequence[Acceptance], mpi: str, results: Sequence[Result]
) -> tuple[list[Result], list[str]]:
    """Returns the results with the accepted failures marked, and the acceptances whose cases now pass."""
    own = [acceptance for acceptance in acceptances if acceptance.mpi.search(mpi)]
    marked = [replace(r, accepted=next((a.reason for a in own if a.forgives(r)), None)) for r in results]
    return marked, [str(acceptance) for acceptance in own if acceptance.now_passes(results)]


def _why_unmatched(entry: Acceptance, scope: Scope, results: Sequence[Result]) -> str:
    """Empty if the entry has matched, or if it might have but for the user's choice of cases."""
    if not entry.mpi.search(scope.mpi):
        return f"its `mpi` does not match {scope.mpi}"
    if any(map(entry.forgives, results)) or entry.now_passes(results):
        return ""
    if any(entry.concerns(result) and entry.has_case(result.case) for result in results):
        return "its cases could not be tested, or failed for another cause"
    if entry.configuration and entry.configuration not in scope.configurations:
        return f"{scope.mpi} has no configuration {entry.configuration}"
    if entry.defect and not all(signature.case for signature in entry.defect.signatures):
        return "" if scope.is_narrowed else "it did not show"  # Any case may show such a defect.
    if not any(map(entry.has_case, scope.cases)) and not any(s in entry.case.pattern for s in scope.sweeps):
        of_defect = f" of {entry.defect.name}" if entry.defect else ""
        return f"no case{of_defect} has such a name" if entry.case.pattern else "no case tests it"
    under = f" under {entry.configuration}" if entry.configuration else ""
    return "" if scope.is_narrowed else f"none of its cases ran{under}"


def unmatched(acceptances: Sequence[Acceptance], scope: Scope, results: Sequence[Result]) -> dict[str, str]:
    """The entries that neither forgave a failure nor pass now, each with the explanation."""
    return {
        f"{entry.place} ({entry.defect.name if entry.defect else entry.case.pattern})": why
        for entry in acceptances
        if (why := _why_unmatched(entry, scope, results))
    }


def unmatched_everywhere(columns: Sequence[ResultFile]) -> list[str]:
    """A sentence for each entry that matched on no installation. One file may serve many of them."""
    each = [saved.document.get("unmatched_acceptances", {}) for saved in columns if not saved.error]
    return [
        f"{entry} matches nothing: {'; '.join(dict.fromkeys(whys[entry] for whys in each))}."
        for entry in (each[0] if each else ())
        if all(entry in whys for whys in each)
    ]
