"""Decides whether a patch fixes its defects and breaks nothing else."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rmaguard.checking.survey import Request
from rmaguard.patching.patch_files import Patch
from rmaguard.results.comparison import BROKE, UNTESTED, Change


@dataclass(frozen=True)
class Target:
    """How the results of one of the patch's defects fared."""

    defect: str
    red_before: int
    green: int
    red_after: int

    @property
    def is_fixed(self) -> bool:
        return self.green > 0 and not self.red_after

    def __str__(self) -> str:
        if not self.red_before:
            return f"{self.defect} was not red before the patch, so its cases prove nothing"
        if self.red_after:
            return f"{self.defect} is still red in {self.red_after} results, of {self.red_before} before"
        if not self.green:
            return f"{self.defect} no longer shows, but none of its {self.red_before} red results now passes"
        return f"{self.defect} went from red to green: {self.green} of {self.red_before} red results now pass"


def expected_of(patches: Sequence[Patch], request: Request) -> tuple[list[str], list[str]]:
    """The patches' defects that this run can show, and a line for each reason why others are left out."""
    hosts = len(request.placement.hosts)
    conditions: dict[str, Callable[[Patch, str], bool]] = {
        f"{'without' if hosts else 'with'} --simulate-hosts": lambda p, _: bool(p.needs_hosts) == bool(hosts),
        "on more hosts": lambda p, _: p.needs_hosts <= hosts,
        "with --full": lambda p, defect: request.full or defect not in p.needs_full,
        "alone, with the setup that the patch names": lambda p, _: not p.trailers("Needs-setup"),
    }
    lines, fixes = [], [(patch, defect) for patch in patches for defect in patch.defects]
    for way, is_met in conditions.items():
        kept = [fix for fix in fixes if is_met(*fix)] or fixes
        if names := [fix[1] for fix in fixes if fix not in kept]:
            lines.append(f"Expected only {way}: {', '.join(names)}")
        fixes = kept
    return [defect for _, defect in fixes], lines


def target_of(defect: str, changes: Sequence[Change]) -> Target:
    was_red = [change for change in changes if change.old and defect in change.old.causes]
    return Target(
        defect,
        red_before=len(was_red),
        green=sum(change.new is not None and change.new.verdict == "pass" for change in was_red),
        red_after=sum(change.new is not None and defect in change.new.causes for change in changes),
    )


def silenced(changes: Sequence[Change]) -> list[str]:
    """The defects that still give wrong data, and have lost the warning that they had."""
    olds, news = [c.old for c in changes if c.old], [c.new for c in changes if c.new]
    return [
        defect
        for defect in sorted({r.defect for r in news if r.defect and r.symptom == "wrong data"})
        if any(r.defect == defect and "warning" in r.symptoms for r in olds)
        and not any(r.defect == defect and "warning" in r.symptoms for r in news)
    ]


def objections(
    targets: Sequence[Target], changes: Sequence[Change], loaded: Sequence[str], must_fix: bool = True
) -> list[str]:
    """The reasons to reject the patch, if any. `loaded` names the patched files that the job loaded."""
    found = (
        []
        if targets or not must_fix
        else ["the patch names no defect: say which it fixes with --expect DEFECT"]
    )
    if must_fix and not loaded:
        found.append("the job loaded no code that differs between the two sides")
    found += [str(target) for target in targets if not target.is_fixed]
    found += [f"{defect} still gives wrong data, and now without its warning" for defect in silenced(changes)]
    for kind, complaint in ((BROKE, "turned red"), (UNTESTED, "can no longer be tested")):
        if number := sum(change.kind == kind for change in changes):
            found.append(f"{number} result{'s' * (number > 1)} {complaint}")
    return found
