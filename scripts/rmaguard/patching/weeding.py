"""Validates the chosen patches, and leaves out each that does not build, breaks a case or fixes nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.progress import Progress
from rmaguard.checking.survey import Request
from rmaguard.patching.choice import BuildChoice
from rmaguard.patching.judgement import expected_of
from rmaguard.patching.patch_files import Patch
from rmaguard.patching.selection import PatchList, select
from rmaguard.patching.sides import DoesNotCompile
from rmaguard.patching.sources import Source
from rmaguard.patching.validation import Validation, Validator
from rmaguard.results.comparison import BROKE, UNTESTED, Change


def _regressions(validation: Validation) -> list[Change]:
    return [change for change in validation.changes if change.kind in (BROKE, UNTESTED)]


def _first_bad(patches: Sequence[Patch], is_bad: Callable[[Sequence[Patch]], bool]) -> Patch:
    """The last patch of the shortest start of the series that is bad. The whole series is."""
    good, bad = 0, len(patches)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if is_bad(patches[:middle]) else (middle, bad)
    return patches[bad - 1]


@dataclass
class Weeding:
    source: Source
    choice: BuildChoice
    request: Request
    catalogue: Catalogue
    progress: Progress
    broken: dict[str, str] = field(default_factory=dict)
    useless: dict[str, str] = field(default_factory=dict)

    def _validate(self, patches: Sequence[Patch], request: Request, defects: Sequence[str]) -> Validation:
        with self.choice.sides(patches, self.progress.say) as sides:
            return Validator(request, self.catalogue, self.progress).validate(sides, defects, must_fix=False)

    def _does_not_build(self, patches: Sequence[Patch]) -> bool:
        try:
            with self.choice.sides(patches, self.progress.say):
                return False
        except DoesNotCompile:
            return True

    def _blame(self, patches: Sequence[Patch], change: Change) -> None:
        result = change.subject
        self.progress.say(f"Looking for the patch that breaks {result.case}")
        one = replace(self.request, only=[f"^{re.escape(result.case)}$"], configuration=result.configuration)
        culprit = _first_bad(patches, lambda start: bool(_regressions(self._validate(start, one, []))))
        self.broken[culprit.name] = f"it breaks {result.case} [{result.configuration}]"

    def _finds_useless(self, patches: Sequence[Patch], validation: Validation) -> bool:
        shown = {target.defect: target for target in validation.targets if target.red_before}
        known = len(self.useless)
        for patch in patches:
            own = [shown[defect] for defect in patch.defects if defect in shown]
            if own and not any(target.is_fixed for target in own):
                self.useless.setdefault(patch.name, f"it no longer fixes: {own[0]}")
        return len(self.useless) > known

    def run(self) -> tuple[PatchList, Validation | None]:
        """What is left, and its validation. Each round leaves out a patch, so the rounds end."""
        while (selection := select(self.source, self.catalogue, self.broken, self.useless)).patches:
            patches = selection.patches
            try:
                validation = self._validate(patches, self.request, expected_of(patches, self.request)[0])
            except DoesNotCompile:
                self.progress.say("Looking for the patch that does not compile")
                self.broken[_first_bad(patches, self._does_not_build).name] = "it does not compile"
                continue
            if regressions := _regressions(validation):
                self._blame(patches, regressions[0])
            elif not self._finds_useless(patches, validation):
                selection.ended -= {target.defect for target in validation.targets if target.red_after}
                return selection, validation
        return selection, None
