"""One run of `rmaguard explore`."""

from __future__ import annotations

import itertools
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking.judging import defect_behind
from rmaguard.checking.plan import PROBE, Setup
from rmaguard.exploring.causes import are_alike, essence_of, known_cause, widened
from rmaguard.exploring.explorer import Explorer, Outcome
from rmaguard.mpi.release import Release
from rmaguard.results.result import Result
from rmaguard.system.paths import write_atomically
from rmaguard.system.terminal import Announce

SECONDS_PER_LAUNCH = 4.0
REPLAYS = 50
# Between hosts no window is shared. And osc/rdma takes round trips for each piece of an accumulate, so that a
# huge one with gaps is right, but takes most of a minute.
AVOIDED_ACROSS_HOSTS: list[tuple[str, ...]] = [
    ("shared",),
    *itertools.product(
        ["huge"], ["accumulate", "get_accumulate"], ["derived_origin", "derived_target", "derived_result"]
    ),
]


@dataclass(frozen=True)
class Discovery:
    """A failure that the explorer found. `program` is None if it showed outside any generated program."""

    result: Result
    program: Path | None
    seconds: float  # into the run


@dataclass
class Campaign:
    explorer: Explorer
    setup: Setup
    release: Release
    settings: Mapping[str, str]  # that a standalone program needs
    catalogue: Catalogue
    scratch: Path
    out: Path
    announce: Announce
    programs: int = 0
    discoveries: dict[str, Discovery] = field(default_factory=dict)
    _rules: list[tuple[str, ...]] = field(default_factory=list)
    _essences: dict[str, tuple[str, ...]] = field(default_factory=dict)  # what all forms of a new cause share
    _start: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def _result(
        self, key: str, defect: str | None, sign: Sign, evidence: Sequence[str], program: Path | None
    ) -> Result:
        return Result(
            case=f"explore/{program.stem if program else 'launch'}",
            configuration=self.setup.configuration.name,
            guarded=self.setup.guarded,
            verdict=next((known.verdict for known in self.catalogue if known.name == defect), "fail"),
            defect=defect,
            detail=sign.text,
            symptom=sign.symptom,
            shape=key,
            causes=frozenset([key]),
            evidence=tuple(evidence),
        )

    def _add(self, result: Result, program: Path | None) -> None:
        self.discoveries[result.shape] = Discovery(result, program, self.seconds)
        unknown = result.shape if result.harmed else f"not in the catalogue ({result.shape})"
        self.announce(f"  {result.symptom}: {result.defect or unknown}")

    def _defect_outside_programs(self, sign: Sign) -> str | None:
        around = Circumstances(self.release, self.explorer.facts, str(self.release))
        known = defect_behind(sign, PROBE, around, self.catalogue) or next(
            (
                d
                for d in self.catalogue
                for m in d.messages
                if not m.only_if and m.needle in sign.text and m.pattern.search(sign.text)
            ),
            None,
        )
        return known.name if known else None

    def _note_outside_programs(self, signs: Sequence[Sign]) -> None:
        for sign in signs:
            defect = self._defect_outside_programs(sign)
            if (key := defect or sign.shape) not in self.discoveries:
                self._add(self._result(key, defect, sign, [], None), None)

    def _hand_over(self, name: str, program: Path, sign: Sign) -> Path:
        self.out.mkdir(parents=True, exist_ok=True)
        names = (name + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
        saved = next(path for path in (self.out / f"{n}.program" for n in names) if not path.exists())
        write_atomically(saved, program.read_text(errors="replace"))
        launch = [*(f"{name}={shlex.quote(value)}" for name, value in self.settings.items()), "mpiexec", "-n"]
        launch += [str(self.explorer.features_of(program)[0]), "./reproducer"]
        lines: tuple[str, ...] = (
            f"{self.release}: {sign.symptom}: {sign.text[:200]}",
            f"Launch: {' '.join(launch)}",
        )
        if hosts := len(self.explorer.placement.hosts):
            order = "together" if self.setup.configuration.in_blocks else "apart"
            lines += (f"It needs {hosts} hosts, with neighbouring ranks {order}.",)
        comment = "\n * ".join(line.replace("*/", "* /") for line in lines)
        write_atomically(saved.with_suffix(".c"), f"/* {comment}\n */\n{self.explorer.ask('--c', program)}")
        return saved

    def judge(
        self, program: Path, failure: Sign, seen: Outcome, remark: str = "", hands_over: bool = True
    ) -> None:
        features = self.explorer.features_of(program)[1]
        around = Circumstances(
            self.release, seen.facts, "\n".join([str(self.release), *seen.notes, failure.text])
        )
        # A program that is not shrunk has the features of many defects, so only a race is named for it.
        candidates = [known for known in self.catalogue if known.is_intermittent or not remark]
        defect, rule = known_cause(features, failure, around, candidates)
        if defect and defect.name not in self.discoveries:
            self._rules += [
                t.features for t in defect.triggers if t.features != rule and t.applies_in(around)
            ]
        # A rule is matched against single operations, so it must come from one operation's features.
        self._rules.append(
            rule if defect or remark else essence_of(self.explorer.ask("--part", program).split())
        )
        if not defect and not remark and self._is_another_form(program, failure, rule):
            return
        key = defect.name if defect else failure.shape if remark else " ".join(rule)
        if key not in self.discoveries or not self.discoveries[key].program:
            name = defect.name if defect else f"new-{failure.symptom.replace(' ', '-')}"
            saved = self._hand_over(name, program, failure) if hands_over else program
            evidence = [f"uses: {' '.join(features)}", *seen.notes, *filter(None, [remark])]
            self._add(self._result(key, defect.name if defect else None, failure, evidence, saved), saved)
            if not defect and not remark:
                self._essences[key] = rule

    def _is_another_form(self, program: Path, failure: Sign, words: tuple[str, ...]) -> bool:
        """Whether it resembles an earlier new failure. If so, the features they share are avoided."""
        for key, essence in self._essences.items():
            first = self.discoveries[key]
            if first.result.symptom == failure.symptom and first.program and are_alike(essence, words):
                if not set(essence) <= set(words):
                    self._essences[key] = tuple(word for word in essence if word in words)
                    self._rules.insert(0, self._essences[key])
                    saved = self._hand_over(f"{first.program.stem}-alike", program, failure)
                    evidence = (*first.result.evidence, f"alike: {saved.name}")
                    self.discoveries[key] = replace(first, result=replace(first.result, evidence=evidence))
                return True
        return False

    def _pursue(self, program: Path, first: Sign) -> None:
        """Replays a failing program alone, shrinks it if it fails again, and records the failure."""
        original, original_features = program.read_text(), self.explorer.features_of(program)[1]
        for times in (2, REPLAYS):
            program.write_text(original)
            if not (alone := self.explorer.replay(program, times)).failure:
                continue
            self.explorer.shrink(program, times)
            # Shrinking keeps whatever has failed once, so a race may have grown rarer.
            if (shrunk := self.explorer.replay(program, times * REPLAYS // 2)).failure:
                self.judge(program, shrunk.failure, shrunk)
                if self._rules[-1] in self._rules[:-1]:
                    self._rules.append(widened(self._rules[-1], original_features))
                return None
        program.write_text(original)
        remark = "it could not be shrunk" if alone.failure else "it failed only after other programs"
        return self.judge(program, alone.failure or first, alone, remark)

    def _avoid_unserved_flavors(self) -> None:
        """Stops generating the window flavors that a forced osc component rules out."""
        program = self.scratch / "flavor.program"
        for flavor in ("shared", "create", "dynamic") if "OMPI_MCA_osc" in self.settings else ():
            if (flavor,) in self._rules:
                continue
            program.write_text(f"rmaguard-program format=1 ranks=2\nmake flavor={flavor} cells=1\nfree\n")
            if (failure := self.explorer.replay(program, 1).failure) and failure.symptom == "error":
                self.announce(f"This configuration has no window of flavor {flavor}")
                self._rules.append((flavor,))

    def _take(self, outcome: Outcome, ranks: int, seed: int, rules: Path, first: int) -> None:
        """Deals with a launch that began at the program `first`."""
        self._note_outside_programs(outcome.outside_programs)
        if outcome.failure and outcome.failed_program is not None:
            program = self.scratch / "failing.program"
            program.write_text(self.explorer.generate(ranks, seed, outcome.failed_program, rules))
            self._pursue(program, outcome.failure)

    def replay(self, program: Path) -> None:
        outcome = self.explorer.replay(program.absolute(), REPLAYS)
        self.programs = 1
        if outcome.failure:
            self.judge(program, outcome.failure, outcome, hands_over=False)

    def search(self, seed: int, seconds: float, rank_counts: Sequence[int]) -> None:
        if not self.explorer.on_files:
            self._rules += AVOIDED_ACROSS_HOSTS if self.explorer.placement.hosts else []
            self._avoid_unserved_flavors()
        rules = self.scratch / "rules"
        turns = itertools.cycle(rank_counts)
        ranks = next(turns)
        while self.seconds < seconds:
            rules.write_text("".join(f"{' '.join(rule)}\n" for rule in self._rules))
            first = self.programs
            outcome = self.explorer.search(
                ranks, seed, first, min(SECONDS_PER_LAUNCH, seconds - self.seconds), rules
            )
            self.programs = self.programs if outcome.last_program is None else outcome.last_program + 1
            self.announce(f"{self.seconds:>5.0f} s  {self.programs} programs, now at {ranks} ranks")
            self._take(outcome, ranks, seed, rules, first)
            # Few ranks shrink faster, so what they can find is found first.
            ranks = ranks if outcome.failure else next(turns)
