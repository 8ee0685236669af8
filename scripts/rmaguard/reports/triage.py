"""Sorts an installation's findings by what its users must do about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rmaguard.catalogue.cures import Cure
from rmaguard.catalogue.defects import Catalogue
from rmaguard.catalogue.patch_index import patched_defects
from rmaguard.mpi.families import FAMILIES
from rmaguard.reports.own_fault import of_the_mpi
from rmaguard.results.exit_status import counts_against
from rmaguard.results.findings import Finding, stored_findings
from rmaguard.results.result_file import ResultFile

JOB_LINE = "rmaguard run -- mpirun ..."
OBSERVE_LINE = "rmaguard run --observe -- mpirun ..."
EXPORT_LINE = "rmaguard patch export --source TARBALL"
NO_CURE = "No setting or mend cures it here."
WRONG_DATA, STOPS, NUISANCES = KINDS = (
    "silent wrong data",
    "hangs and crashes",
    "errors, leaks and warnings",
)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def kind_of(finding: Finding) -> str:
    if finding.example.symptom == "wrong data" and not (finding.defect and finding.defect.effect == "safe"):
        return WRONG_DATA
    return STOPS if finding.example.symptom in ("hang", "crash") else NUISANCES


def manual_cures(finding: Finding) -> list[Cure]:
    """The verified cures that `run` does not apply by itself."""
    return [cure for cure in finding.verified_cures if not cure.automatic]


@dataclass(frozen=True)
class Triage:
    """`cured` and `left` divide `suffered`. Those, `accepted` and `elsewhere` together are all findings."""

    configuration: str  # in words: the default one, unless the check left that out
    suffered: Sequence[Finding]  # under that configuration, the worst first
    cured: Sequence[Finding]  # by the guard
    left: Sequence[Finding]
    accepted: Sequence[Finding]
    elsewhere: Sequence[Finding]  # only under forced components
    unexpected: Sequence[Finding]  # under any configuration: what `--fail-on new` counts
    cures_were_tried: bool
    patched: Sequence[Finding]  # those of `suffered` that the project has a patch for

    @property
    def total(self) -> str:
        return f"{count(len(self.suffered), 'finding')} {self.configuration}"

    @property
    def outcome(self) -> str:
        wrong = sum(kind_of(finding) == WRONG_DATA for finding in self.suffered)
        cured = f"; the guard cures {len(self.cured)}" if self.cured else ""
        return self.total + (f", {wrong} with {WRONG_DATA}" if wrong else "") + cured

    @property
    def alternatives(self) -> dict[str, list[tuple[Finding, Cure]]]:
        """By its instruction, each setting that was seen to cure something of `cured` without the guard."""
        settings: dict[str, list[tuple[Finding, Cure]]] = {}
        for finding in self.cured:
            for cure in manual_cures(finding):
                if cure.kind == "setting":
                    settings.setdefault(cure.instruction, []).append((finding, cure))
        return settings


def triage(saved: ResultFile, catalogue: Catalogue) -> Triage:
    checked = list(dict.fromkeys(result.configuration for result in saved.results))
    main = "default" if "default" in checked or not checked else checked[0]
    findings = of_the_mpi(stored_findings(saved, catalogue))
    suffered, accepted, elsewhere, unexpected = [], [], [], []
    for finding in findings:
        unaccepted = [result for result in finding.results if not result.accepted and not result.harmed]
        if own := [result for result in unaccepted if result.configuration == main]:
            suffered.append(replace(finding, results=own))
        elif unaccepted:
            elsewhere.append(replace(finding, results=unaccepted))
        else:
            accepted.append(finding)
        if new := [result for result in unaccepted if counts_against(result, "new", catalogue)]:
            unexpected.append(replace(finding, results=new))
    suffered.sort(key=lambda finding: KINDS.index(kind_of(finding)))

    def is_cured(finding: Finding) -> bool:
        shows_guarded = any(result.guarded for result in finding.results)
        return any(cure.automatic for cure in finding.verified_cures) and not (shows_guarded or saved.harmed)

    family = next((key for key, known in FAMILIES.items() if known.name == saved.mpi.get("name")), "")
    patched = patched_defects(family, str(saved.mpi.get("version", "")))
    return Triage(
        patched=[finding for finding in suffered if finding.example.defect in patched],
        configuration="in the default configuration" if main == "default" else f"under {main}",
        suffered=suffered,
        cured=[finding for finding in suffered if is_cured(finding)],
        left=[finding for finding in suffered if not is_cured(finding)],
        accepted=accepted,
        elsewhere=elsewhere,
        unexpected=unexpected,
        cures_were_tried=any(finding.trials is not None for finding in findings),
    )
