"""What a failure looks like, and the signatures that recognise a defect in it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from rmaguard.mpi.release import Release, Span

Facts = frozenset[tuple[str, str]]

SYMPTOMS = ("wrong data", "hang", "crash", "error", "leak", "warning")  # the worst first

# The keys of the facts, which docs/catalogue.md explains: those of a whole case, those of the operation that
# failed, which the explorer has too, and those of one failure.
CASE_FACTS = ("osc", "probe_osc", "hosts", "io", "hdf5", "condition", "fault", "shared_path")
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
ANYTHING = re.compile("")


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
    """The release and the facts of a whole case. `text` has them in words, for format 1 signatures."""

    release: Release
    facts: Facts = frozenset()
    text: str = ""


@dataclass(frozen=True)
class Signature:
    """A pattern for failures. Each entry of `facts` and `features` must match in one of its values."""

    symptoms: tuple[str, ...]
    case: re.Pattern[str] | None = None
    span: Span = field(default_factory=Span)
    facts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    printed: re.Pattern[str] = ANYTHING
    features: tuple[str, ...] = ()  # for the explorer, each as in `create|dynamic`
    evidence: re.Pattern[str] = ANYTHING  # format 1 only
    context: re.Pattern[str] = ANYTHING  # format 1 only

    def _finds(self, keys: Collection[str], facts: Facts) -> bool:
        return all(
            any(found == key and fnmatchcase(value.lower(), word) for found, value in facts for word in words)
            for key, words in self.facts.items()
            if key in keys
        )

    def applies_in(self, around: Circumstances) -> bool:
        is_met = self.span.holds(around.release) and self._finds(CASE_FACTS, around.facts)
        return is_met and bool(self.context.search(around.text))

    def fits(self, sign: Sign) -> bool:
        is_met = sign.symptom in self.symptoms and self._finds(OPERATION_FACTS + FAILURE_FACTS, sign.facts)
        return is_met and bool(self.printed.search(sign.printed) and self.evidence.search(sign.text))

    def selects(self, case: str) -> bool:
        """Whether the signature names this case. One without `case` can match any, but names none."""
        return bool(self.case and self.case.search(case))
