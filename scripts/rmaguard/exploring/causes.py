"""Names a shrunk program's cause, and says what to avoid so as not to meet it again."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rmaguard.catalogue.defects import Catalogue, Defect
from rmaguard.catalogue.signatures import Circumstances, Sign

# Shrinking simplifies towards these features, so they say little about a cause. Flavor and call always count.
SIMPLEST = frozenset(("world", "int", "fence", "at_close", "replace")) | {
    "explicit_offset",
    "native",
    "plain_view",
}
LEAST_SHARED = 4  # Fewer words than these say little more than the flavor and the call.


def is_met(parts: Sequence[str], features: Collection[str]) -> bool:
    return all(any(word in features for word in part.split("|")) for part in parts)


def essence_of(features: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(set(features) - SIMPLEST))


def widened(rule: Sequence[str], features: Collection[str]) -> tuple[str, ...]:
    """Drops from `rule` the parts that a program lacked, which evaded the rule and yet shrank into it."""
    return tuple(part for part in rule if is_met([part], features))


def are_alike(first: Collection[str], second: Collection[str]) -> bool:
    """Whether two shrunk programs with one symptom are so close that they probably share their cause."""
    shared = len(set(first) & set(second))
    return shared >= LEAST_SHARED and 3 * shared >= 2 * min(len(first), len(second))


def known_cause(
    features: Collection[str], failure: Sign, around: Circumstances, catalogue: Catalogue
) -> tuple[Defect | None, tuple[str, ...]]:
    """The defect behind a program's failure, if one is known, and the rule that avoids such programs."""
    fitting = [
        (defect, trigger.features)
        for defect in catalogue
        for trigger in defect.triggers
        if is_met(trigger.features, features) and trigger.fits(failure) and trigger.applies_in(around)
    ]
    return max(fitting, key=lambda pair: len(pair[1])) if fitting else (None, essence_of(features))
