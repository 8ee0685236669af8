"""Rewrites a stored defect file, as it loads, in the terms of this release."""

from __future__ import annotations

from typing import Any

from rmaguard.catalogue.mends import load_mends
from rmaguard.catalogue.signatures import CONTEXT, FEATURES, SENTENCE, SYMPTOMS

Values = dict[str, Any]

# The mend that tells of the same defect, for each that is gone and has one.
SUCCESSORS = {
    "convert-external32": "tell-external32",
    "lock-plain-writes": "tell-unlocked-writes",
    "settle-pointer": "tell-stray-pointer",
}
GONE = {*SUCCESSORS, "close-without-flush", "keep-answering", "make-target-table", "pace-requests"}


def _list_in(values: Values, key: str, kind: type) -> list[Any]:
    """Empty for a key of another type, which the reader then refuses."""
    found = values.get(key)
    return found if isinstance(found, list) and all(isinstance(entry, kind) for entry in found) else []


def _from_format_1(values: Values) -> None:
    values["intermittent"] = any(row.get("sometimes") is True for row in _list_in(values, "measured", dict))
    for trigger in _list_in(values, "trigger", dict):
        trigger.setdefault("symptoms", [*SYMPTOMS])
    for table in (*_list_in(values, "signature", dict), *_list_in(values, "trigger", dict)):
        renamed = {"evidence": SENTENCE, "context": CONTEXT, "features": FEATURES}
        table.update({new: table.pop(old) for old, new in renamed.items() if old in table})
    for cure in _list_in(values, "cure", dict):
        cure.pop("wraps_calls", None)


def _without(gone: set[str], cure: Values) -> None:
    """A cure that is left with no mend becomes advice."""
    mends = [SUCCESSORS.get(name, name) for name in cure["mends"] if name in SUCCESSORS or name not in gone]
    cure.update(mends=mends, partial=True)
    if not mends:
        text = f"The guard no longer has the mend {', '.join(sorted(gone))}. {cure.get('text', '')}"
        cure.update(kind="advice", text=text, automatic=False)


def migrate(values: Values, format: int) -> None:
    if format == 1:
        _from_format_1(values)
    for cure in _list_in(values, "cure", dict):
        names = set(_list_in(cure, "mends", str))
        if gone := names - {mend.name for mend in load_mends()} if format == 1 else names & GONE:
            _without(gone, cure)
    if isinstance(values.get("fixed_in"), str) and isinstance(values.setdefault("cure", []), list):
        values["cure"].append({"kind": "upgrade", "text": f"It is fixed in {values.pop('fixed_in')}."})
