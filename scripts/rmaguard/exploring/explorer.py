"""Calls the explorer's executable: as an MPI job to run programs, or directly to query them."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rmaguard.catalogue.signatures import CASE_FACTS, SYMPTOMS, Facts, Sign
from rmaguard.checking.launch import launch
from rmaguard.checking.observation import observe
from rmaguard.checking.plan import Batch, Case, Setup
from rmaguard.checking.probe import verify_identity
from rmaguard.checking.testbed import Testbed
from rmaguard.system.errors import Refusal
from rmaguard.system.tools import answer_of

NAME = "explore/Explorer.Runs"
LONGEST_SHRINK = 40.0  # seconds
NO_END = 1 << 62


@dataclass(frozen=True, order=True)
class Stall:
    """Where rank 1 waited for a rank 0 that was outside MPI. A later place is a greater stall."""

    step: int
    operation: int
    call: str = field(compare=False)
    features: frozenset[str] = field(compare=False)  # of that rank's operations in the epoch, up to there


def _stalls_in(facts: Facts) -> dict[int, Stall]:
    lines = (value.split() for name, value in facts if name == "stall")
    return {
        int(number): Stall(int(step), int(operation), call, frozenset(features))
        for number, step, operation, call, *features in lines
    }


@dataclass(frozen=True)
class Outcome:
    """What one launch of the explorer showed: the `failure` that ended it, and warnings and leaks."""

    failure: Sign | None
    remarks: Sequence[Sign]
    notes: Sequence[str]
    facts: Facts
    last_program: int | None
    done: str | None  # the explorer's closing report, or None if the launch ended early
    stalls: Mapping[int, Stall]  # by the number of the program, or of the run in a replay

    @property
    def failed_program(self) -> int | None:
        """The number of the program in which a search failed."""
        return self.last_program if self.failure and self.done is None else None

    @property
    def outside_programs(self) -> list[Sign]:
        """The signs of a search that belong to no program."""
        return [*self.remarks, *([self.failure] if self.failure and self.failed_program is None else [])]


class Explorer:
    def __init__(self, testbed: Testbed, setup: Setup, kind: Sequence[str] = ()) -> None:
        """`kind` has any of `files`, `threads`, and for windows `busy`."""
        self._testbed, self._setup = testbed, setup
        self.on_files = "files" in kind
        self._kind = " ".join(kind) or "windows"
        self.launches = 0
        self.placement = testbed.placement
        self.facts: Facts = frozenset([("hosts", "several")] if self.placement.hosts else [])

    def _launch(self, ranks: int, *orders: object) -> Outcome:
        settings = {**self._testbed.user_settings, "RMAGUARD_EXPLORE": "\n".join(map(str, orders))}
        batch = Batch(self._setup, (Case(NAME, ranks, own_job=True),))
        launched = launch(replace(self._testbed, user_settings=settings), batch, [], 0.0, lambda _: None)
        self.launches += 1
        verify_identity(launched, self._testbed.installation, self._testbed.build.built_for()[1])
        found = observe(launched)
        (observation,) = found.observations
        signs = sorted([*observation.signs, *found.loose], key=lambda sign: SYMPTOMS.index(sign.symptom))
        if observation.broken or all(journal.rank is None for journal in launched.journals):
            raise Refusal(f"a job of {ranks} ranks cannot run here: {observation.broken or signs[0].text}")
        return Outcome(
            failure=next((sign for sign in signs if sign.symptom not in ("leak", "warning")), None),
            remarks=[sign for sign in signs if sign.symptom in ("leak", "warning")],
            notes=observation.notes,
            facts=frozenset(fact for fact in observation.facts if fact[0] in CASE_FACTS) | self.facts,
            last_program=max(
                (int(value) for name, value in observation.facts if name == "program"), default=None
            ),
            done=dict(observation.facts).get("done"),
            stalls=_stalls_in(frozenset(observation.facts)),
        )

    def ask(self, *words: object) -> str:
        answer = answer_of(self._testbed.build.cases, *map(str, words))
        if "refused: " in answer:
            raise Refusal(answer.partition("refused: ")[2].strip())
        return answer

    def features_of(self, program: Path) -> tuple[int, list[str]]:
        """The program's number of ranks, and the names of the MPI features that it uses."""
        ranks, *features = self.ask("--features", program).split()
        return int(ranks), features

    def search(
        self, ranks: int, seed: int, first: int, seconds: float, rules: Path, end: int = NO_END
    ) -> Outcome:
        return self._launch(ranks, "search", seed, first, seconds, rules, self._kind, end)

    def generate(self, ranks: int, seed: int, number: int, rules: Path) -> str:
        return self.ask("--generate", seed, number, 1, ranks, rules, self._kind)

    def replay(self, program: Path, times: int) -> Outcome:
        return self._launch(self.features_of(program)[0], "replay", program, times)

    def watch(self, program: Path, times: int) -> Outcome:
        """A replay whose stalls are no mere slowness."""
        return self._launch(self.features_of(program)[0], "watch", program, times)

    def shrink(self, program: Path, times: int) -> None:
        """Shrinks the file in place. If a simpler program crashes or hangs, a new launch resumes there."""
        ranks, tried = self.features_of(program)[0], program.with_name(program.name + ".tried")
        deadline = time.monotonic() + LONGEST_SHRINK
        while time.monotonic() < deadline:
            tried.unlink(missing_ok=True)
            if self._launch(ranks, "shrink", program, times).done is not None or not tried.exists():
                break
            tried.replace(program)
        tried.unlink(missing_ok=True)
