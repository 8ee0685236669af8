"""Decides which cases run under which configurations, and which of them share a launch."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rmaguard.catalogue.defects import Catalogue
from rmaguard.mpi.families.family import Configuration
from rmaguard.system.errors import Refusal

PROBE = "harness/Probe.JobStartsAndEndsCleanly"
FLAVORS = ("create", "allocate", "shared", "dynamic")
LONGEST_BATCH = 250  # A longer one would leave cores idle while it waits out a hang, or starts again.


@dataclass(frozen=True)
class Case:
    name: str
    ranks: int
    across: frozenset[str] = frozenset()
    own_job: bool = False
    full: bool = False
    threads: bool = False
    canary: bool = False
    stage: bool = False
    sweep: bool = False
    one_node: bool = False
    any_hosts: bool = False
    variant: str = ""  # the fault that a case of the fault sweep injects; it adds a part to the name

    @property
    def topic(self) -> str:
        return self.name.partition(".")[0]

    @property
    def gtest_name(self) -> str:
        name = self.name.partition("/")[2]
        return name.rpartition("/")[0] if self.variant else name

    @property
    def needs_one_node(self) -> bool:
        if self.any_hosts or self.name == PROBE or self.name.startswith("explore/"):
            return False
        return self.one_node or self.own_job or not self.name.startswith(("osc/", "io/"))

    @property
    def processes(self) -> int:
        """How many processes run the case's body."""
        return 1 if self.stage else self.ranks

    def with_variant(self, name: str, variant: str) -> Case:
        return replace(self, name=f"{self.name}/{name}", variant=variant, sweep=False)

    def runs_under(self, configuration: Configuration) -> bool:
        # Two ranks are on two hosts under either distribution.
        is_repeated = configuration.in_blocks and self.ranks <= 2 and self.name != PROBE
        return self.across.issuperset(configuration.components) and not is_repeated


@dataclass(frozen=True)
class Setup:
    """Everything about a launch but its cases. `cure` holds the settings of a cure on trial."""

    configuration: Configuration
    guarded: bool = False
    cure: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        words = [self.configuration.name, *(["guarded"] if self.guarded else [])]
        return ", ".join([*words, *map("=".join, self.cure.items())])


@dataclass(frozen=True)
class Batch:
    """Cases for one launch, in the order in which they run."""

    setup: Setup
    cases: tuple[Case, ...]

    @property
    def effort(self) -> int:
        """An estimate of run time, to start slow batches first. A stage's own jobs add to it."""
        return len(self.cases) * self.cases[0].ranks + 20 * self.cases[0].stage

    @property
    def is_long(self) -> bool:
        return len(self.cases) * self.cases[0].ranks > 90


def parse_listing(listing: str, full: bool) -> list[Case]:
    cases = []
    for line in listing.splitlines():
        name, *fields = line.split("\t")
        needs = [entry.partition("=")[::2] for entry in fields]
        values = dict(needs)
        if not values.get("ranks", "").isdecimal():
            raise Refusal(f"the cases cannot list themselves: {line}")
        across = frozenset(
            value for key, value in needs if key == "across" or (full and key == "fully_across")
        )
        samples = [value for key, value in needs if key == "sample"]
        parameters = name.partition(".")[2].partition("/")[2]
        if not full and parameters and samples and not any(sample in parameters for sample in samples):
            across = frozenset()
        flags = {
            flag: flag in values
            for flag in ("own_job", "full", "threads", "canary", "stage", "sweep", "one_node", "any_hosts")
        }
        cases.append(Case(name, int(values["ranks"]), across, variant="", **flags))
    return cases


def _patterns_for(only: str, catalogue: Catalogue) -> list[re.Pattern[str]]:
    for defect in catalogue:
        if defect.name == only.strip().lower():
            return [signature.case for signature in defect.signatures if signature.case]
    try:
        return [re.compile(only.strip(), re.IGNORECASE)]
    except (re.error, OverflowError) as problem:
        raise Refusal(f"--only {only!r} is not a regular expression: {problem}") from None


def name_filter(only: Sequence[str], catalogue: Catalogue) -> Callable[[str], bool]:
    """A test for case names. `only` has regular expressions or defect names; if empty, all names pass."""
    patterns = [pattern for text in only for pattern in _patterns_for(text, catalogue)]
    return lambda name: not only or any(pattern.search(name) for pattern in patterns)


def select(cases: Sequence[Case], only: Sequence[str], full: bool, catalogue: Catalogue) -> list[Case]:
    wanted, typed = name_filter(only, catalogue), "|".join(only)
    # A sweep's variants have no names until it has run, so a pattern that names its topic takes it along.
    matching = [c for c in cases if wanted(c.name) or (c.sweep and c.topic.partition("/")[2] in typed)]
    chosen = [case for case in matching if full or not case.full]
    if not chosen and matching:
        raise Refusal(f"--only {typed!r} matches only cases that need --full")
    if not chosen:
        raise Refusal(f"--only {typed!r} matches no case; `rmaguard check --list` shows their names")
    return chosen


def fewest(cases: Sequence[Case], catalogue: Catalogue, families: Sequence[str]) -> list[Case]:
    """For --quick: the basic cases, and those that each defect names, or else the first that it has."""
    names = {case.name for case in cases if case.canary}
    for defect in catalogue:
        if any(signature.span.family in ("", *families) for signature in defect.signatures):
            names.update(defect.quick or [case.name for case in cases if defect.has_case(case.name)][:1])
    return [case for case in cases if case.name in names]


def worth_probing(
    configurations: Iterable[Configuration], cases: Sequence[Case], full: bool
) -> list[Configuration]:
    """The configurations that some case runs under. Those that force two components need --full."""
    return [
        configuration
        for configuration in configurations
        if (full or len(configuration.components) <= 1)
        and any(case.runs_under(configuration) for case in cases)
    ]


def batches(setup: Setup, cases: Iterable[Case], spreads: Callable[[Case], bool]) -> list[Batch]:
    alone = []
    by_ranks: dict[tuple[int, bool, bool], list[Case]] = {}
    for case in cases:
        if case.own_job:
            alone.append(Batch(setup, (case,)))
        else:
            by_ranks.setdefault((case.ranks, case.threads, spreads(case)), []).append(case)
    parts = []
    for shared in by_ranks.values():
        length = math.ceil(len(shared) / math.ceil(len(shared) / LONGEST_BATCH))
        parts += [
            Batch(setup, tuple(shared[start : start + length])) for start in range(0, len(shared), length)
        ]
    return parts + alone
