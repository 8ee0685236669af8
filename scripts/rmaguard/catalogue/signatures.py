"""What a failure looks like, and the signatures that recognise a defect in it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate

from rmaguard.mpi.release import Release, Span

Facts = frozenset[tuple[str, str]]

SYMPTOMS = ("wrong data", "hang", "crash", "error", "leak", "warning")  # the worst first

# The keys of the facts, which docs/catalogue.md explains: those of a whole case, those of the operation that
# failed, which the explorer has too, and those of one failure.
CASE_FACTS = ("osc", "probe_osc", "forced", "hosts", "io", "hdf5", "condition", "fault", "shared_path")
OPERATION_FACTS = (
    "flavor",
    "window",
    "group",
    "epoch",
    "call",
    "completion",
    "reduction",
    "element",
    "constructor",
    "shape",
    "manner",
    "pointer",
    "whence",
    "view",
    "representation",
    "hint",
)
FAILURE_FACTS = (
    *("problem", "buffer", "found", "origin_layout", "target_layout", "stride", "path", "mode"),
    *("in_call", "during", "error", "signal", "status"),
)
PRINTED = "printed"
# Only the migration of format 1 makes these keys.
SENTENCE, CONTEXT, FEATURES = "evidence of format 1", "context of format 1", "features of format 1"


def any_of(words: Sequence[str]) -> re.Pattern[str]:
    """For a whole value, in any letter case. The words may have wildcards."""
    return re.compile(rf"\A(?:{'|'.join(map(translate, words))})", re.IGNORECASE)


@dataclass(frozen=True)
class Sign:
    """One failure in a case. `text` describes it to the user, and includes what the MPI `printed`."""

    symptom: str
    text: str
    permitted: bool = False  # by the MPI standard
    facts: Facts = frozenset()
    printed: str = ""

    @property
    def shape(self) -> str:
        """The sign's text without ranks, pids, addresses and generated names, to group like signs."""
        return f"{self.symptom}: " + re.sub(r"rmaguard-\w+|_tmp\w{6}| *\b\w*\d\w* *", "#", self.text)


@dataclass(frozen=True)
class Circumstances:
    """The release and the facts of a whole case. `text` has them in words."""

    release: Release
    facts: Facts = frozenset()
    text: str = ""


@dataclass(frozen=True)
class Signature:
    """A pattern for failures. Each of `patterns` must be found in some value that they have for its key."""

    symptoms: tuple[str, ...]
    case: re.Pattern[str] | None = None
    span: Span = field(default_factory=Span)
    patterns: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    features: tuple[str, ...] = ()  # for the explorer, each as in `create|dynamic`

    def _finds(self, keys: Collection[str], facts: Facts) -> bool:
        return all(
            any(found == key and pattern.search(value) for found, value in facts)
            for key, pattern in self.patterns.items()
            if key in keys
        )

    def applies_in(self, around: Circumstances) -> bool:
        facts = around.facts | {(CONTEXT, around.text)}
        return self.span.holds(around.release) and self._finds((*CASE_FACTS, CONTEXT), facts)

    def fits(self, sign: Sign) -> bool:
        keys = (*OPERATION_FACTS, *FAILURE_FACTS, PRINTED, SENTENCE)
        texts = {(PRINTED, sign.printed), (SENTENCE, sign.text)}
        return sign.symptom in self.symptoms and self._finds(keys, sign.facts | texts)

    def selects(self, case: str) -> bool:
        """Whether the signature names this case. One without `case` can match any, but names none."""
        return bool(self.case and self.case.search(case))
