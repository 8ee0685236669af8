"""Groups the red results by cause, and tries each cause's cures on this installation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .catalogue import SYMPTOMS, Catalogue, Cure, Defect
from .plan import Case, Setup
from .runner import Runner
from .verdict import Result


@dataclass(frozen=True)
class Trial:
    """`objection` is empty if the cure made the failing cases green and broke no other."""

    cure: Cure
    objection: str


@dataclass(frozen=True)
class Finding:
    defect: Defect | None
    results: Sequence[Result]
    trials: Sequence[Trial] = ()

    @property
    def example(self) -> Result:
        """The worst symptom, under the site's default if it shows there, in the defect's own case."""
        signatures = self.defect.signatures if self.defect else ()

        def order(result: Result) -> tuple[object, ...]:
            own_case = bool(signatures and signatures[0].case.search(result.case))
            symptom = SYMPTOMS.index(result.symptom or "")
            return (result.guarded, result.configuration != "default", not own_case, symptom)

        return min(self.results, key=order)

    @property
    def verified_cures(self) -> list[Cure]:
        return [trial.cure for trial in self.trials if not trial.objection]


def group_by_cause(results: Sequence[Result], catalogue: Catalogue) -> list[Finding]:
    """The worst first."""
    by_cause: dict[str, list[Result]] = {}
    for result in results:
        if result.is_red:
            by_cause.setdefault(result.cause, []).append(result)
    by_name = {defect.name: defect for defect in catalogue}
    findings = [Finding(by_name.get(cause), red) for cause, red in by_cause.items()]
    return sorted(
        findings, key=lambda f: (f.example.verdict != "fail", SYMPTOMS.index(f.example.symptom or ""))
    )


def _objection(failing: set[str], passing: set[str], after: Sequence[Result]) -> str:
    for result in after:
        if result.case in failing and result.verdict != "pass":
            return f"{result.case} is still {result.verdict}"
        if result.case in passing and result.verdict != "pass":
            return f"it makes {result.case} {result.verdict}"
    return "" if failing <= {result.case for result in after} else "it was not run"


def try_cures(runner: Runner, findings: Sequence[Finding], results: Sequence[Result]) -> list[Finding]:
    """What `run` applies has been tried already, in the guarded results. The other cures get launches."""
    candidates = []
    work: dict[str, tuple[Setup, set[str]]] = {}
    for finding in findings:
        example = finding.example
        here = [result for result in results if result.configuration == example.configuration]
        failing = {r.case for r in here if not r.guarded and r.cause == example.cause}
        passing = {r.case for r in here if not r.guarded and r.verdict == "pass"}
        for cure in finding.defect.cures if finding.defect and failing else ():
            if cure.kind not in ("setting", "mend"):
                continue
            setup = Setup(runner.setup_of(example).configuration, cure.kind == "mend", cure.settings)
            candidates.append((finding, cure, str(setup), failing, passing, [r for r in here if r.guarded]))
            if not cure.automatic:
                # A setting must also break none of the cases that are cheap to run again.
                bystanders: list[Case] = [case for case in runner.cases_named(passing) if not case.own_job]
                work.setdefault(str(setup), (setup, set()))[1].update(failing, (c.name for c in bystanders))

    tried = runner.run("Trying cures", [(setup, runner.cases_named(names)) for setup, names in work.values()])
    after = dict(zip(work, tried))
    return [
        replace(
            finding,
            trials=[
                Trial(cure, _objection(failing, passing, guarded if cure.automatic else after[key]))
                for owner, cure, key, failing, passing, guarded in candidates
                if owner is finding
            ],
        )
        for finding in findings
    ]
