"""What changed between two runs of the cases."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rmaguard.results.result import Result

FIXED, BROKE, UNTESTED, CHANGED, ADDED, SAME = (
    "fixed",
    "broke",
    "no longer tested",
    "changed",
    "added",
    "same",
)


@dataclass(frozen=True)
class Change:
    """How one result differs between two runs. `old` or `new` is None if that run lacks the case."""

    kind: str
    old: Result | None
    new: Result | None

    @property
    def subject(self) -> Result:
        """The result that says most about the change."""
        telling = (self.old, self.new) if self.kind in (FIXED, UNTESTED) else (self.new, self.old)
        return next(result for result in telling if result)


def _kind(old: Result | None, new: Result | None, races: Collection[str]) -> str:
    was_tested, is_tested = (r is not None and r.was_tested for r in (old, new))
    if new is None or not is_tested:
        return UNTESTED if was_tested else SAME if old else ADDED
    if old is None or not was_tested:
        return BROKE if new.is_red and not new.defect else ADDED
    # Intermittent defects come and go by themselves, so they are ignored.
    # Failures outside the catalogue differ in their text from run to run, so all count as one cause.
    before, after = ({c if r.defect else "" for c in r.causes}.difference(races) for r in (old, new))
    if before == after and (old.verdict == new.verdict or not (old.causes | new.causes).isdisjoint(races)):
        return SAME
    if not after:
        return FIXED
    # One failure may have hidden another, which is no regression if it is a known one and no worse.
    is_worse = (old.verdict, new.verdict) == ("hazard", "fail") or (old.defect and not new.defect)
    return BROKE if not before or is_worse else CHANGED


def compare(old: Sequence[Result], new: Sequence[Result], races: Collection[str] = ()) -> list[Change]:
    olds, news = ({(r.case, r.configuration, r.guarded): r for r in results} for results in (old, new))
    pairs = ((olds.get(key), news.get(key)) for key in {**olds, **news})
    return [Change(_kind(before, after, races), before, after) for before, after in pairs]


def grouped(changes: Iterable[Change], kind: str) -> list[list[Change]]:
    """The changes of one kind, grouped by cause."""
    groups: dict[tuple[str, bool], list[Change]] = {}
    for change in changes:
        if change.kind == kind:
            subject = change.subject
            reason = (change.new.detail if change.new else "") if kind == UNTESTED else subject.cause
            groups.setdefault((reason, subject.guarded), []).append(change)
    return list(groups.values())


def describe_group(group: Sequence[Change]) -> str:
    first, subject = group[0], group[0].subject
    where = f"{subject.case} [{subject.configuration}{', guarded' if subject.guarded else ''}]"
    where += f" and {len(group) - 1} more" if len(group) > 1 else ""
    if first.kind == UNTESTED:
        return f"{where}: {f'{first.new.verdict}, {first.new.detail}' if first.new else 'not run'}"
    if first.kind == FIXED:
        return f"{subject.defect or subject.detail}: {where}"
    was = f" (was {first.old.defect or first.old.verdict})" if first.old else ""
    detail = textwrap.shorten(subject.detail, 160, placeholder=" ...")
    return f"{subject.defect or 'not in the catalogue'}{was}: {where}: {detail}"
