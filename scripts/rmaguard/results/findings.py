"""Groups the failed results by their cause."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rmaguard.catalogue.cures import Cure
from rmaguard.catalogue.defects import Catalogue, Defect
from rmaguard.catalogue.signatures import SYMPTOMS
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile


@dataclass(frozen=True)
class Trial:
    """A cure that was tried. `objection` is empty if it made the failing cases pass and broke no other."""

    cure: Cure
    objection: str


@dataclass(frozen=True)
class Finding:
    defect: Defect | None
    results: Sequence[Result]
    trials: Sequence[Trial] | None = None  # None while no cure has been tried

    @cached_property
    def example(self) -> Result:
        """The result to quote: preferably unguarded, under `default`, of the defect's main case."""
        signatures = self.defect.signatures if self.defect else ()

        def order(result: Result) -> tuple[object, ...]:
            own_case = bool(signatures and signatures[0].selects(result.case))
            symptom = SYMPTOMS.index(result.symptom or "error")
            return (result.guarded, result.configuration != "default", not own_case, symptom)

        return min(self.results, key=order)

    @property
    def title(self) -> str:
        if self.defect is None:
            return self.example.detail
        return self.defect.title + (
            f" (met by {', '.join(self.defect.met_by)})" if self.defect.met_by else ""
        )

    @property
    def verified_cures(self) -> list[Cure]:
        return [trial.cure for trial in self.trials or () if not trial.objection]


def group_by_cause(results: Sequence[Result], catalogue: Catalogue) -> list[Finding]:
    """One finding for each cause: the worst first, and among like ones those that real software meets."""
    by_cause: dict[str, list[Result]] = {}
    for result in results:
        if result.is_red:
            by_cause.setdefault(result.cause, []).append(result)
    by_name = {defect.name: defect for defect in catalogue}
    findings = [Finding(by_name.get(cause), red) for cause, red in by_cause.items()]

    def order(finding: Finding) -> tuple[bool, int, int]:
        programs = len(finding.defect.met_by) if finding.defect else 0
        example = finding.example
        return example.verdict != "fail", SYMPTOMS.index(example.symptom or "error"), -programs

    return sorted(findings, key=order)


def _stored_trial(record: Mapping[str, Any]) -> Trial:
    cure = Cure(
        kind=record["kind"],
        settings=record["settings"],
        mends=(),
        text=record["instruction"],
        risk=record.get("risk") or "",
        automatic=record.get("automatic", record["kind"] == "mend" and not record["settings"]),
        wraps_calls=False,
        without_shim=False,
    )
    return Trial(cure, "" if record["verified"] else record["objection"] or "it was not verified")


def stored_findings(saved: ResultFile, catalogue: Catalogue) -> list[Finding]:
    """The findings of a result file, with the trials of their cures if the check got that far."""
    findings = group_by_cause(saved.results, catalogue)
    cures = {record["defect"]: record["cures"] for record in saved.document.get("findings", [])}
    if not saved.is_complete or not (any(cures.values()) or any(r.guarded for r in saved.results)):
        return findings
    return [replace(f, trials=list(map(_stored_trial, cures.get(f.example.defect, ())))) for f in findings]
