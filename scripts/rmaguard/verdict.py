"""Judges an observation against the catalogue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .catalogue import SYMPTOMS, Catalogue, Defect, Signature
from .observation import Observation, Sign
from .plan import Setup

VERDICTS = ("pass", "fail", "hazard", "unsupported", "broken")
FAIL_ON = ("any", "new", "none")
BISECT_SKIP = 125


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
    context: str = ""  # what a signature's context is matched against
    accepted: str | None = None  # the site's reason
    harmed: bool = False  # whether it is guarded, and worse than unguarded

    @property
    def is_red(self) -> bool:
        return self.verdict in ("fail", "hazard")

    @property
    def is_unexplained(self) -> bool:
        return self.verdict == "broken" or (self.is_red and self.defect is None)

    @property
    def cause(self) -> str:
        """Results with one cause are one finding."""
        return self.defect or self.shape


def _fits(signature: Signature, sign: Sign) -> bool:
    return sign.symptom in signature.symptoms and signature.evidence.search(sign.text) is not None


def defect_behind(sign: Sign, case: str, context: str, catalogue: Catalogue) -> Defect | None:
    for defect in catalogue:
        for signature in defect.signatures:
            if signature.case.search(case) and _fits(signature, sign) and signature.context.search(context):
                return defect
    return None


def is_explained_by(sign: Sign, defects: Iterable[Defect]) -> bool:
    """For a sign that belongs to no case, in a launch whose cases showed these defects."""
    return any(_fits(signature, sign) for defect in defects for signature in defect.signatures)


def judge(observation: Observation, setup: Setup, library: str, catalogue: Catalogue) -> Result:
    """A defect is named only if it explains every sign, so that a new fault beside it still shows."""
    key = (observation.case.name, setup.configuration.name, setup.guarded)
    output = tuple(observation.output[:200])
    if observation.broken:
        return Result(*key, "broken", detail=observation.broken, output=output)
    context = "\n".join([library, *observation.notes])
    if not observation.signs:
        verdict = "unsupported" if observation.unsupported else "pass"
        return Result(*key, verdict, None, observation.unsupported, context=context)

    signs = sorted(dict.fromkeys(observation.signs), key=lambda s: (s.permitted, SYMPTOMS.index(s.symptom)))
    blame = {sign: defect_behind(sign, observation.case.name, context, catalogue) for sign in signs}
    worst = next((sign for sign in signs if blame[sign] is None), signs[0])
    defect = blame[worst]
    permitted = all(sign.permitted or (known and known.verdict == "hazard") for sign, known in blame.items())

    alike = {sign.shape: sign for sign in reversed(signs) if blame[sign] is defect}
    leading = [sign for sign in signs if sign in alike.values() and sign.symptom == worst.symptom][:2]
    return Result(
        *key,
        verdict="hazard" if permitted else "fail",
        defect=defect.name if defect else None,
        detail="; ".join(sign.text for sign in leading),
        symptom=worst.symptom,
        shape=worst.shape,
        causes=frozenset(known.name if known else sign.shape for sign, known in blame.items()),
        evidence=(*(f"{sign.symptom}: {sign.text}" for sign in signs[:20]), *observation.notes[:20]),
        output=output,
        context=context,
    )


def is_ruled_out(defect: Defect, unguarded: Sequence[Result]) -> bool:
    """Whether its cases ran where it would show, and all passed."""
    verdicts = {
        result.verdict
        for signature in defect.signatures
        for result in unguarded
        if signature.case.search(result.case) and signature.context.search(result.context)
    }
    can_hide = defect.comes_and_goes or any(span.hidden_on_one_node for span in defect.spans)
    return verdicts - {"unsupported"} == {"pass"} and not can_hide


def counts_against(result: Result, fail_on: str, catalogue: Catalogue) -> bool:
    if result.harmed:
        return fail_on != "none"
    if not result.is_red or result.accepted or fail_on == "none":
        return False
    if fail_on == "any" or result.defect is None:
        return True
    return result.guarded and any(defect.name == result.defect and defect.is_mended for defect in catalogue)


def exit_status(results: Sequence[Result], fail_on: str, catalogue: Catalogue) -> int:
    if any(counts_against(result, fail_on, catalogue) for result in results):
        return 1
    return 2 if any(result.verdict == "broken" for result in results) else 0


def bisect_status(defect: str, results: Sequence[Result]) -> int:
    """For `git bisect run`. A failure without a name may be the defect in another form."""
    if any(defect in result.causes for result in results):
        return 1
    passed = any(result.verdict == "pass" for result in results)
    return 0 if passed and not any(result.is_unexplained for result in results) else BISECT_SKIP
