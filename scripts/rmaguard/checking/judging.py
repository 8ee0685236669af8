"""Gives an observation its verdict, and names the defect behind it from the catalogue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rmaguard.catalogue.defects import Catalogue, Defect
from rmaguard.catalogue.signatures import CASE_FACTS, SYMPTOMS, Circumstances, Sign
from rmaguard.checking.observation import Observation
from rmaguard.checking.plan import Setup
from rmaguard.results.result import Result


def defect_behind(sign: Sign, case: str, around: Circumstances, catalogue: Catalogue) -> Defect | None:
    for defect in catalogue:
        for signature in defect.signatures:
            if (
                (not signature.case or signature.selects(case))
                and signature.fits(sign)
                and signature.applies_in(around)
            ):
                return defect
    return None


def is_explained_by(sign: Sign, defects: Iterable[Defect]) -> bool:
    """Whether one of these defects explains a sign that belongs to the launch and to no single case."""
    return any(signature.fits(sign) for defect in defects for signature in defect.signatures)


def judge(observation: Observation, setup: Setup, around: Circumstances, catalogue: Catalogue) -> Result:
    """The case's result. It names a defect only if every sign is catalogued, so new faults still show."""
    key = (observation.case.name, setup.configuration.name, setup.guarded)
    output = tuple(observation.output[:200])
    if observation.broken:
        return Result(*key, "broken", detail=observation.broken, output=output)
    around = observation.circumstances(around)
    if not observation.signs:
        verdict, reason = observation.outcome_without_signs()
        return Result(*key, verdict, None, reason, circumstances=around)

    signs = sorted(dict.fromkeys(observation.signs), key=lambda s: (s.permitted, SYMPTOMS.index(s.symptom)))
    blame = {sign: defect_behind(sign, observation.case.name, around, catalogue) for sign in signs}
    worst = next((sign for sign in signs if blame[sign] is None), signs[0])
    defect = blame[worst]
    permitted = all(sign.permitted or (known and known.verdict == "hazard") for sign, known in blame.items())

    alike = {sign.shape: sign for sign in reversed(signs) if blame[sign] is defect}
    leading = [sign for sign in signs if sign in alike.values() and sign.symptom == worst.symptom][:2]
    facts = sorted(worst.facts | {fact for fact in around.facts if fact[0] in CASE_FACTS})
    return Result(
        *key,
        verdict="hazard" if permitted else "fail",
        defect=defect.name if defect else None,
        detail="; ".join(sign.text for sign in leading),
        symptom=worst.symptom,
        shape=worst.shape,
        causes=frozenset(known.name if known else sign.shape for sign, known in blame.items()),
        evidence=(
            *[*dict.fromkeys(f"{sign.symptom}: {sign.text}" for sign in signs)][:20],
            *observation.notes[:20],
        ),
        output=output,
        symptoms=tuple(dict.fromkeys(sign.symptom for sign in signs)),
        facts={key: [value for other, value in facts if other == key] for key, _ in facts},
        circumstances=around,
    )


def is_ruled_out(defect: Defect, unguarded: Sequence[Result]) -> bool:
    """Whether the defect is absent: its cases ran where it would show, and all passed."""
    verdicts = {
        result.verdict
        for signature in defect.signatures
        for result in unguarded
        if signature.selects(result.case)
        and (not result.circumstances or signature.applies_in(result.circumstances))
    }
    can_hide = defect.is_intermittent or defect.is_hidden_on_one_node
    return verdicts - {"unsupported"} == {"pass"} and not can_hide
