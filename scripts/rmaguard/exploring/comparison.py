"""`explore --compare`: runs guarded each program that was right unguarded, and reports any harm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking.plan import Setup
from rmaguard.exploring.campaign import REPLAYS, Campaign
from rmaguard.exploring.causes import essence_of, is_met
from rmaguard.exploring.explorer import Explorer, Outcome, Stall
from rmaguard.mpi.release import Release
from rmaguard.system.terminal import Announce

NO_HURRY = 3600.0  # seconds, for a launch that ends with its last program
# Where the library itself waits in half of the runs, three runs agree by chance for one suspect in 64.
PATIENT_REPLAYS = (3, 10)
MOST_SUSPECTS = 3  # of one launch; each costs two more


def is_new_wait(guarded: Stall | None, unguarded: Stall | None) -> bool:
    return guarded is not None and (unguarded is None or guarded < unguarded)


class Comparison(Campaign):
    def __init__(
        self,
        guarded: Explorer,
        explorer: Explorer,
        setup: Setup,
        release: Release,
        settings: Mapping[str, str],
        catalogue: Catalogue,
        scratch: Path,
        out: Path,
        announce: Announce,
    ) -> None:
        super().__init__(explorer, setup, release, settings, catalogue, scratch, out, announce)
        self._guarded = guarded
        self._unguarded_remarks: set[str] = set()
        self._explained: list[tuple[str, ...]] = []  # features that explain a wait, or whose wait is reported

    def _note_harm(self, key: str, sign: Sign, program: Path | None, hands_over: bool = True) -> None:
        if (key := f"harm: {key}") in self.discoveries:
            return
        evidence = [f"uses: {' '.join(self.explorer.features_of(program)[1])}"] if program else []
        if program and hands_over:
            program = self._hand_over(f"harm-{sign.symptom.replace(' ', '-')}", program, sign)
        result = self._result(key, None, sign, [*evidence, "unguarded it does not"], program)
        self._add(replace(result, guarded=True, harmed=True), program)

    def _judge_failure(self, program: Path, failure: Sign) -> None:
        """For a program that has failed guarded."""
        original = program.read_text(errors="replace")
        if (unguarded := self.explorer.replay(program, REPLAYS)).failure:
            self._pursue(program, unguarded.failure)
            return
        if self._guarded.replay(program, 2).failure:
            self._guarded.shrink(program, 2)
            shrunk = self._guarded.replay(program, REPLAYS).failure
            if shrunk and not self.explorer.replay(program, REPLAYS).failure:
                failure = shrunk
            else:
                program.write_text(original)
        rule = essence_of(self.explorer.ask("--part", program).split())
        self._rules.append(rule)
        self._note_harm(failure.shape, failure, program)

    def _is_explained(self, features: Collection[str]) -> bool:
        """A mend may wait in a call that would have gone wrong."""
        return any(is_met(trigger, features) for trigger in self._explained)

    def _new_wait(self, program: Path, times: int) -> Stall | None:
        """One that comes sooner in every patient run guarded than in any unguarded, and is not explained."""
        guarded = self._guarded.watch(program, times)
        if len(guarded.stalls) < times:
            return None
        stall = max(guarded.stalls.values())
        unguarded = self.explorer.watch(program, times)
        around = Circumstances(self.release, unguarded.facts, str(self.release))
        known = (defect for defect in self.catalogue if defect.affects(self.release))
        self._explained += [
            trigger.features
            for defect in known
            for trigger in defect.triggers
            if trigger.applies_in(around) and is_met(trigger.features, stall.features)
        ]
        is_new = not unguarded.failure and is_new_wait(stall, min(unguarded.stalls.values(), default=None))
        return stall if is_new and not self._is_explained(stall.features) else None

    def _judge_waiting(self, program: Path, hands_over: bool = True) -> None:
        few, many = PATIENT_REPLAYS
        if stall := self._new_wait(program, few) and self._new_wait(program, many):
            text = f"rank 1's {stall.call} waits until rank 0 calls MPI again"
            self._note_harm(text, Sign("hang", text), program, hands_over)
            self._explained.append((stall.call,) if stall.call != "unlock" else essence_of(stall.features))

    def _judge_remarks(self, guarded: Sequence[Sign], unguarded: Sequence[Sign]) -> None:
        self._unguarded_remarks |= {sign.shape for sign in unguarded}
        for sign in (sign for sign in guarded if sign.shape not in self._unguarded_remarks):
            if self._defect_outside_programs(sign):
                self._note_outside_programs([sign])
            else:
                self._note_harm(sign.shape, sign, None)

    def _suspects(self, guarded: Outcome, unguarded: Outcome) -> list[int]:
        """A rank that was merely slow stalls anywhere, but a new wait comes again and again in one call."""
        stalls = {
            number: stall
            for number, stall in sorted(guarded.stalls.items())
            if is_new_wait(stall, unguarded.stalls.get(number)) and not self._is_explained(stall.features)
        }
        calls = Counter(stall.call for stall in stalls.values())
        return sorted(stalls, key=lambda number: -calls[stalls[number].call])[:MOST_SUSPECTS]

    def _take(self, outcome: Outcome, ranks: int, seed: int, rules: Path, first: int) -> None:
        if first < (end := self.programs - (outcome.failed_program is not None)):
            guarded = self._guarded.search(ranks, seed, first, NO_HURRY, rules, end)
            program = self.scratch / "compared.program"
            self._judge_remarks(guarded.outside_programs, outcome.outside_programs)
            for number in self._suspects(guarded, outcome):
                if not self._is_explained(guarded.stalls[number].features):
                    program.write_text(self.explorer.generate(ranks, seed, number, rules))
                    self._judge_waiting(program)
            if guarded.failure and guarded.failed_program is not None:
                program.write_text(self.explorer.generate(ranks, seed, guarded.failed_program, rules))
                self._judge_failure(program, guarded.failure)
                self.programs = guarded.failed_program + 1  # The search resumes there, with the new rule.
        super()._take(outcome, ranks, seed, rules, first)

    def replay(self, program: Path) -> None:
        super().replay(program)
        if self.discoveries:
            return
        if not (failure := self._guarded.replay(program.absolute(), REPLAYS).failure):
            self._judge_waiting(program.absolute(), hands_over=False)
        else:
            self._note_harm(failure.shape, failure, program, hands_over=False)
