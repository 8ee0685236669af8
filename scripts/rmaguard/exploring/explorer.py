"""Calls the explorer's executable: as an MPI job to run programs, or directly to query them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Outcome:
    """What one launch of the explorer showed: the `failure` that ended it, and warnings and leaks."""

    failure: Sign | None
    remarks: Sequence[Sign]
    notes: Sequence[str]
    facts: Facts
    last_program: int | None
    done: str | None  # the explorer's closing report, or None if the launch ended early


class Explorer:
    def __init__(self, testbed: Testbed, setup: Setup, on_files: bool = False) -> None:
        self._testbed, self._setup = testbed, setup
        self.on_files = on_files
        self._kind = "files" if on_files else "windows"
        self.launches = 0
        self.placement = testbed.placement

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
            facts=frozenset(fact for fact in observation.facts if fact[0] in CASE_FACTS),
            last_program=max(
                (int(value) for name, value in observation.facts if name == "program"), default=None
            ),
            done=dict(observation.facts).get("done"),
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

    def search(self, ranks: int, seed: int, first: int, seconds: float, rules: Path) -> Outcome:
        return self._launch(ranks, "search", seed, first, seconds, rules, self._kind)

    def generate(self, ranks: int, seed: int, number: int, rules: Path) -> str:
        return self.ask("--generate", seed, number, 1, ranks, rules, self._kind)

    def replay(self, program: Path, times: int) -> Outcome:
        return self._launch(self.features_of(program)[0], "replay", program, times)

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
