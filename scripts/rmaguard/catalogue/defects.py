"""The known defects, one TOML file each. docs/catalogue.md describes the format."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.catalogue.cures import Cure, Prescription, defect_files
from rmaguard.catalogue.mends import load_mends
from rmaguard.catalogue.migration import migrate
from rmaguard.catalogue.signatures import (
    CASE_FACTS,
    CONTEXT,
    FAILURE_FACTS,
    FEATURES,
    OPERATION_FACTS,
    PRINTED,
    SENTENCE,
    SYMPTOMS,
    Signature,
    any_of,
)
from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.release import PARENTS, Span
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import SOURCE_ROOT
from rmaguard.system.toml_table import Table

FORMAT = 2

CURE_KINDS = ("setting", "mend", "advice", "patch", "upgrade")  # the cheapest first
EFFECTS = ("suspect", "stopped", "safe")  # the worst first


@dataclass(frozen=True)
class Message:
    """A line of job output that shows a defect. `needle` is a literal part of it, for a quick search."""

    needle: str
    pattern: re.Pattern[str]
    remark: str
    only_if: str  # empty if the line alone shows the defect
    otherwise: Mapping[str, str]  # other defects that print the line, each with its condition


@dataclass(frozen=True)
class Defect(Prescription):
    title: str
    layer: str  # whose fault it is, if not the MPI's
    met_by: tuple[str, ...]  # real software that is known to meet it
    verdict: str
    effect: str
    results: str
    cause: str
    upstream: tuple[str, ...]
    signatures: tuple[Signature, ...]
    messages: tuple[Message, ...]
    triggers: tuple[Signature, ...]  # for the explorer
    is_intermittent: bool  # whether a case may pass although the defect is there
    is_hidden_on_one_node: bool
    quick: tuple[str, ...]  # the fewest cases that show it
    reproducer: Path  # a C file, which may not exist

    @property
    def fixed_by(self) -> str:
        """The first release of each family that is known to be without it."""
        last = {span.family: span.fixed for span in self.spans}
        return " and ".join(f"{FAMILIES[family].name} {fixed}" for family, fixed in last.items() if fixed)

    def has_case(self, name: str) -> bool:
        return any(signature.selects(name) for signature in self.signatures)


Catalogue = Sequence[Defect]


def _cure(table: Table) -> Cure:
    kind, names, settings = table.choice("kind", CURE_KINDS), table.texts("mends"), table.mapping("settings")
    mends = [mend for mend in load_mends() if mend.name in names]
    opt_in = [mend.name for mend in mends if mend.is_opt_in]
    if unknown := set(names) - {mend.name for mend in mends}:
        raise table.refusal(f"the shim has no mend named {min(unknown)!r}")
    cure = Cure(
        kind=kind,
        settings={**settings, "RMAGUARD_ENABLE": ",".join(opt_in)} if opt_in else settings,
        mends=names,
        text=table.prose("text", ""),
        risk=table.prose("risk", ""),
        automatic=table.get("automatic", bool, kind == "mend" and not opt_in),
        wraps_calls=any(mend.wraps_calls for mend in mends),
        without_shim=table.get("without_shim", bool, False),
        is_partial=table.get("partial", bool, False),
    )
    key, content = {"setting": ("settings", settings), "mend": ("mends", names or cure.text)}.get(
        kind, ("text", cure.text)
    )
    if not content:
        raise table.refusal(f"a cure of kind {kind} needs `{key}`")
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in settings):
        raise table.refusal("the keys of `settings` must be names of environment variables")
    return cure


def _span(table: Table, family: str | None = None) -> Span:
    return Span(
        table.choice("family", FAMILIES, family),
        table.get("first", str, ""),
        table.get("fixed", str, ""),
        table.choice("except", PARENTS, ""),
    )


def _signature(table: Table, is_trigger: bool = False) -> Signature:
    symptoms = table.texts("symptoms", SYMPTOMS)
    if not symptoms:
        raise table.refusal("`symptoms` is missing")
    facts = {key: table.words(key) for key in CASE_FACTS + OPERATION_FACTS + FAILURE_FACTS if table.has(key)}
    patterns = {key: table.pattern(key) for key in (PRINTED, SENTENCE, CONTEXT) if table.has(key)}
    features = table.get(FEATURES, str, "").lower().split()
    if not (facts or patterns or features):
        raise table.refusal("it would match any failure: give it a fact, or `printed`")
    features += ["|".join(facts.pop(key)) for key in OPERATION_FACTS if is_trigger and key in facts]
    if is_trigger and not features:
        raise table.refusal(f"a trigger needs one of: {', '.join(OPERATION_FACTS)}")
    patterns.update({key: any_of(words) for key, words in facts.items()})
    case = table.pattern("case") if table.has("case") else None
    return Signature(symptoms, case, _span(table, ""), patterns, tuple(features))


def _messages(table: Table) -> list[Message]:
    """One message for each of the table's needles."""
    needles = table.texts("needles") or (table.get("needle", str),)
    if not all(needles):
        raise table.refusal("`needle` is empty")
    remark, only_if = table.prose("remark", ""), table.prose("only_if", "")
    otherwise = {name: " ".join(text.split()) for name, text in table.mapping("otherwise").items()}
    if otherwise and not only_if:
        raise table.refusal("`otherwise` needs `only_if`, to say when this defect is the cause")
    return [
        Message(needle, table.pattern("pattern", re.escape(needle)), remark, only_if, otherwise)
        for needle in needles
    ]


def read_defect(path: Path) -> Defect:
    table = Table.load(path, FORMAT, migrate)
    affects, signatures, triggers = (table.tables(key) for key in ("affects", "signature", "trigger"))
    triggers += [signature for signature in signatures if signature.get("trigger", bool, False)]
    table.get("measured", list, [])  # Only the project's tests and manual read these.
    defect = Defect(
        name=path.stem,
        is_of_site=path.parent != SOURCE_ROOT / "defects",
        imports=table.pattern("imports").pattern if table.has("imports") else "",
        title=table.prose("title"),
        layer=table.prose("layer", ""),
        met_by=table.texts("met_by"),
        verdict=table.choice("verdict", ("fail", "hazard"), "fail"),
        effect=table.choice("effect", EFFECTS),
        results=table.prose("results"),
        cause=table.prose("cause"),
        upstream=table.texts("upstream"),
        spans=tuple(map(_span, affects)),
        signatures=tuple(map(_signature, signatures)),
        cures=tuple(sorted(map(_cure, table.tables("cure")), key=lambda cure: CURE_KINDS.index(cure.kind))),
        messages=tuple(message for entry in table.tables("message") for message in _messages(entry)),
        triggers=tuple(_signature(trigger, is_trigger=True) for trigger in triggers),
        is_intermittent=table.get("intermittent", bool, False),
        is_hidden_on_one_node=True in [span.get("hidden_on_one_node", bool, False) for span in affects],
        quick=table.texts("quick"),
        reproducer=path.parent / "reproducers" / f"{path.stem}.c",
    )
    table.refuse_unread_keys()
    return defect


def load_catalogue() -> Catalogue:
    catalogue = [read_defect(Path(path)) for path in defect_files()]
    names = {defect.name for defect in catalogue}
    for defect in catalogue:
        if unknown := {name for message in defect.messages for name in message.otherwise} - names:
            raise Refusal(f"{defect.name}.toml: `otherwise` has {min(unknown)!r}, but no defect is named so")
    return catalogue


def name_among(names: Collection[str], typed: str, kind: str) -> str:
    """The name that was typed, in any letter case, and with spaces or underscores for its hyphens."""
    import difflib

    name = re.sub(r"[\s_]+", "-", typed.strip().lower())
    by_name = {re.sub(r"[\s_]+", "-", known.lower()): known for known in names}
    if name in by_name:
        return by_name[name]
    close = [known for known in by_name if name and name in known] or difflib.get_close_matches(name, by_name)
    hint = f"Did you mean {' or '.join(close[:3])}?" if close else "`rmaguard explain` lists them."
    raise Refusal(f"no {kind} is named {typed!r}. {hint}")


def defect_named(catalogue: Catalogue, typed: str) -> Defect:
    by_name = {defect.name: defect for defect in catalogue}
    return by_name[name_among(by_name, typed, "defect")]
