"""Which cures the user has chosen by name: --only, --without, RMAGUARD_ENABLE and RMAGUARD_DISABLE."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rmaguard.catalogue.cures import Cure, Prescription
from rmaguard.catalogue.mends import mend_files, name_of_mend, relied_on_by
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import Announce

ENABLE, DISABLE = "RMAGUARD_ENABLE", "RMAGUARD_DISABLE"


def names_in(listing: str) -> set[str]:
    """Reads a list of names as the shim does."""
    return set(re.findall(r"[^\s,:]+", listing.lower().replace("_", "-")))


def key_of(defect: str) -> str:
    return re.sub(r"[\s_]+", "-", defect.lower())


def _mends_of(names: Collection[str], defects: Sequence[Prescription]) -> set[str]:
    """The mends among the names, and those that the defects among them stand for."""
    named = [defect for defect in defects if key_of(defect.name) in names]
    of_defects = {mend for defect in named for cure in defect.named_cures for mend in cure.mends}
    return of_defects | {*names} - {key_of(defect.name) for defect in named}


@dataclass(frozen=True)
class Selection:
    """Each set holds names of defects, and every mend that was named or that they stand for."""

    only: frozenset[str] | None = None
    enabled: frozenset[str] = frozenset()
    disabled: frozenset[str] = frozenset()
    trusted: frozenset[str] | None = None  # the only defects to cure unasked, where not every one is
    exposed: frozenset[str] = frozenset()  # the defects whose functions the job's program imports
    relied_on: frozenset[str] = frozenset()  # the mends that those of `only` cannot do without

    def admits(self, defect: str, mends: Sequence[str] = ()) -> bool:
        """Whether a cure of that defect, with those mends, may be applied."""
        names = {key_of(defect), *mends}
        return key_of(defect) not in self.disabled and (
            self.only is None or bool(names & (self.only | self.relied_on))
        )

    def asks_for(self, defect: Prescription, cure: Cure) -> bool:
        if key_of(defect.name) in self.enabled and cure in defect.named_cures:
            return True
        return bool(cure.mends) and ("all" in self.enabled or self.enabled.issuperset(cure.mends))

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The two variables, in the mends' names that the shim knows, where the environment differs."""
        known = {"all", *map(name_of_mend, mend_files())}
        enabled = set() if "all" in self.disabled else self.enabled & known - self.disabled
        lists = {ENABLE: enabled, DISABLE: self.disabled & known}
        return {
            variable: ",".join(sorted(names))
            for variable, names in lists.items()
            if names != names_in(environment.get(variable, ""))
        }


def _unknown(source: str, name: str, known: Collection[str]) -> str:
    import difflib

    close = difflib.get_close_matches(name, known, 1)
    hint = f"Did you mean {close[0]}?" if close else "`rmaguard explain` lists them."
    return f"{source} names {name!r}, which is neither a defect nor a mend. {hint}"


def read_selection(
    defects: Sequence[Prescription],
    environment: Mapping[str, str],
    tell: Announce,
    only: Iterable[str] = (),
    without: Iterable[str] = (),
) -> Selection:
    """A wrong name is refused in an option. In a variable, which a job may inherit, it gets a warning."""
    mends = set(map(name_of_mend, mend_files()))
    known = mends | {key_of(defect.name) for defect in defects}
    typed = {}
    for option, values in (("--only", [*only]), ("--without", [*without])):
        typed[option] = names_in(",".join(values))
        if values and not typed[option]:
            raise Refusal(f"{option} needs the name of a defect or a mend")
        for name in sorted(typed[option] - known):
            raise Refusal(_unknown(option, name, known))
    for variable in (ENABLE, DISABLE):
        typed[variable] = names_in(environment.get(variable, ""))
        for name in sorted(typed[variable] - known - {"all"}):
            tell(_unknown(variable, name, known))
    for defect in defects:
        if key_of(defect.name) in typed["--only"] and not defect.named_cures:
            raise Refusal(f"no setting or mend cures {defect.name}: see `rmaguard explain {defect.name}`")

    wanted, unwanted = typed["--only"] | typed[ENABLE], typed["--without"] | typed[DISABLE]
    if wanted and "all" in unwanted:
        tell(f"{DISABLE}=all switches off the mends of {', '.join(sorted(wanted))} too")
    for name in sorted(wanted & unwanted):
        tell(f"{name} is both asked for and switched off, so it stays off")
    enabled, disabled = (names | _mends_of(names, defects) for names in (wanted, unwanted))
    if not typed["--only"]:
        return Selection(None, frozenset(enabled), frozenset(disabled))
    relied_on = frozenset(relied_on_by(enabled - disabled))
    disabled |= mends - enabled - relied_on
    return Selection(frozenset(wanted), frozenset(enabled), frozenset(disabled), relied_on=relied_on)
