"""Sorts what a launch showed by the case that it belongs to. Nothing here touches a process or a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking.journals import Event, Journal, read_facts
from rmaguard.checking.launch import Ending, Launch
from rmaguard.checking.plan import Case

SCHEDULERS_KILL = re.compile(r"\*\*\* (STEP|JOB) \S+ ON \S+ CANCELLED AT .*DUE TO.*|PBS: job killed.*")
# Open MPI's launcher and the ssh that it forks both set that child's process group. The parent's call is
# refused, to no effect, whenever the child is quicker and has already called exec.
LAUNCHERS_LATE_SETPGID = re.compile(r"plm:[rs]sh: Warning: setpgid\S+ failed in parent with errno=.*\(13\)$")
# Slurm's remarks on how it places the ranks, as when the allocation has another --ntasks-per-node.
SRUNS_REMARK = re.compile(r"^srun: (?!error)")


@dataclass
class Observation:
    case: Case
    signs: list[Sign] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)
    variants: list[tuple[str, str]] = field(default_factory=list)
    output: list[str] = field(default_factory=list)
    goals: dict[str, str] = field(default_factory=dict)  # the verdict for missing each: see harness/goal.hpp
    reached: set[str] = field(default_factory=set)
    unsupported: str = ""
    broken: str = ""
    tainted: bool = False  # Its failure may have corrupted the library's memory.

    def circumstances(self, of_launch: Circumstances) -> Circumstances:
        text = "\n".join([of_launch.text, *self.notes])
        return Circumstances(of_launch.release, of_launch.facts.union(self.facts), text)

    def outcome_without_signs(self) -> tuple[str, str]:
        """The verdict and its reason. A case that missed one of its goals does not pass."""
        missed = [(verdict, goal) for goal, verdict in self.goals.items() if goal not in self.reached]
        return ("unsupported", self.unsupported) if self.unsupported else min(missed, default=("pass", ""))


@dataclass(frozen=True)
class Observations:
    """One observation for each case that a launch reached, and the `loose` signs that belong to none."""

    observations: Sequence[Observation]
    loose: Sequence[Sign]


def messages_in(lines: Iterable[str]) -> list[str]:
    """Splits output into distinct messages: single lines, or Open MPI's help texts between dashes."""
    messages: list[str] = []
    block: list[str] | None = None
    for line in (" ".join(line.replace("\0", "").split()) for line in lines):
        if re.fullmatch(r"-{20,}", line):
            messages.append(" ".join(block or []))
            block = [] if block is None else None
        elif line:
            (messages if block is None else block).append(line)
    return list(dict.fromkeys(filter(None, [*messages, " ".join(block or [])])))


def _warnings(lines: Iterable[str]) -> list[Sign]:
    # What the shim logs on request is no warning of the MPI's.
    texts = (text for text in messages_in(lines) if not text.startswith("rmaguard: "))
    texts = (text for text in texts if not (LAUNCHERS_LATE_SETPGID.search(text) or SRUNS_REMARK.search(text)))
    return [Sign("warning", text, printed=text) for text in texts]


def mends_aside(launch: Launch) -> set[str]:
    """What the shim has said that it goes without, and why, unless that is the case's own doing."""
    printed = [line for journal in launch.journals for line in _printed(journal.events)]
    text = "\n".join([launch.output, launch.guest_output, *printed])
    said = re.findall(r"rmaguard: rank \S+ pid \d+: goes on without (.*)", text)
    # A case may spawn a job, and one that starts MPI by itself may do so in a way that counts no heads.
    case = launch.batch.cases[0]
    own_doing = (
        "the collective mends" if case.own_job or case.stage else "the collective mends on a communicator"
    )
    return {line for line in said if not line.startswith(own_doing)}


def _crash_site(frames: Sequence[str]) -> str:
    places = (re.match(r"(?:.*/)?([^/(]+)\((\w*)\+.*\[0x", frame) for frame in frames)
    names = [place[2] or place[1] for place in places if place and place[1] not in ("cases", "libc.so.6")]
    return " < ".join(list(dict.fromkeys(names))[:4])


def _printed(events: Iterable[Event]) -> list[str]:
    return [event.text for event in events if event.kind == "output"]


def _absorb(observation: Observation, journal: Journal, events: Sequence[Event], whole: bool) -> None:
    printed = _printed(events)
    observation.output += [f"[{journal.who}] {line}" for line in printed]
    if whole and not any(event.kind == "excused" for event in events):
        observation.signs += _warnings(printed)
    for event in events:
        first, second, sentence, quoted = [*event.text.split("\t", 3), "", "", ""][:4]
        if event.kind in ("fail", "hazard"):
            text, quoted = " ".join(f"{sentence}{quoted}".split()), " ".join(quoted.split())
            observation.signs.append(Sign(first, text, event.kind == "hazard", read_facts(second), quoted))
        elif event.kind == "crash":
            site, facts = _crash_site(printed), journal.whereabouts | {("signal", first)}
            text = f"{journal.who} died of {first} in {journal.call or journal.step}"
            observation.signs.append(Sign("crash", f"{text} ({site})" if site else text, False, facts, site))
        elif event.kind == "note" and second not in observation.notes:
            observation.notes.append(second)
            observation.facts += read_facts(first)
        elif event.kind in ("fact", "variant"):
            (observation.facts if event.kind == "fact" else observation.variants).append((first, second))
        elif event.kind == "goal":
            observation.goals[second] = first
        elif event.kind == "reached":
            observation.reached.add(first)
        elif event.kind in ("unsupported", "broken"):
            setattr(observation, event.kind, event.text)
        elif event.kind == "tainted":
            observation.tainted = True


def _events_by_case(journal: Journal) -> dict[str, list[Event]]:
    """A rank's events by the name of their case. Those outside any case have the key ""."""
    sorted_events: dict[str, list[Event]] = {"": []}
    current = ""
    for event in journal.events:
        if event.kind in ("begin", "end"):
            current = event.text if event.kind == "begin" else ""
        sorted_events.setdefault(current, []).append(event)
    return sorted_events


def whereabouts(journals: Sequence[Journal]) -> str:
    by_step: dict[str, list[str]] = {}
    for journal in journals:
        by_step.setdefault(journal.call or journal.step, []).append(
            "?" if journal.rank is None else str(journal.rank)
        )
    return "; ".join(
        f"{len(ranks)} starting ranks in {step}"
        if "?" in ranks
        else f"rank{'s' * (len(ranks) > 1)} {', '.join(ranks)} in {step}"
        for step, ranks in by_step.items()
    )


def _bad_ending(launch: Launch, said: Sequence[str]) -> Sign:
    printed, journals, facts = " ".join(messages_in(said))[:600], launch.journals, set()
    if launch.ending is not Ending.HUNG:
        symptom, text = "crash", f"the job ended with status {launch.status}: {whereabouts(journals)}"
        facts.add(("status", str(launch.status)))
    elif launch.batch.cases[0].stage:
        journals = [journal for journal in journals if journal.is_guest]
        symptom, text = "hang", f"the job never ended: {whereabouts(journals) or 'no rank started'}"
    elif all(Event("exit", "") in journal.events for journal in journals):
        symptom, text = "hang", "the launcher never ended"
    else:
        symptom, text = "hang", f"no progress: {whereabouts(journals)}"
    facts.update(*(journal.whereabouts for journal in journals))
    return Sign(symptom, f"{text}. {printed}".strip(), False, frozenset(facts), printed)


def _leaks(launch: Launch) -> list[Sign]:
    things = [(f"the process {name}", "process") for name in launch.lingering]
    things += [("a System V segment" if path == "sysv" else path, path) for path in launch.leftovers]
    return [
        Sign("leak", f"the job left {thing}", False, frozenset({("problem", "left_behind"), ("path", path)}))
        for thing, path in things
    ]


def observe(launch: Launch) -> Observations:
    cases = launch.batch.cases
    journals = [journal for journal in launch.journals if not journal.is_guest]
    said, guests_said = launch.output.splitlines(), launch.guest_output.splitlines()
    if not journals:
        reason = f"the launcher started no rank: {' '.join(messages_in(said))[:600] or launch.ending.value}"
        return Observations([Observation(case, output=said, broken=reason) for case in cases], [])

    if launch.ending is Ending.EXITED and (kill := SCHEDULERS_KILL.search(launch.output)):
        reason = f"the scheduler ended the job: {kill[0]}"
        return Observations([Observation(case, output=said, broken=reason) for case in cases], [])

    events = [_events_by_case(journal) for journal in journals]
    complete = min(journal.cases_ended for journal in journals) if len(journals) >= cases[0].processes else 0
    observations = [Observation(case) for case in cases[: complete + 1]]
    for index, observation in enumerate(observations):
        for journal, by_case in zip(journals, events):
            _absorb(observation, journal, by_case.get(observation.case.name, []), index < complete)

    for guest in (journal for journal in launch.journals if journal.is_guest):
        _absorb(observations[0], guest, guest.events, False)

    exited = all(Event("exit", "") in journal.events for journal in journals)
    clean = exited and launch.ending is Ending.EXITED and launch.status == 0 and complete == len(cases)
    # The job's bad ending belongs to the case that was running, or else to no case.
    outside = Observation(cases[-1]) if complete == len(cases) else observations[-1]
    for journal, by_case in zip(journals, events):
        _absorb(outside, journal, by_case[""], clean)
    if clean:
        outside.signs += _warnings(said) + _leaks(launch)
    elif exited and complete < len(cases):
        outside.broken = "the ranks ended without running this case"
    elif not any(journal.abandoned for journal in launch.journals):
        parts = ("",) if complete == len(cases) else (outside.case.name, "")
        printed = [line for part in parts for by_case in events for line in _printed(by_case.get(part, []))]
        outside.signs.append(_bad_ending(launch, printed + said + guests_said))
    observations[-1].output += said if outside is observations[-1] else outside.output + said
    observations[-1].output += guests_said

    if not any(journal.rank is not None for journal in journals) and complete == 0:
        # MPI never started, so the other cases would fare no better.
        observations += [Observation(case, list(outside.signs), broken=outside.broken) for case in cases[1:]]
    return Observations(observations, outside.signs if complete == len(cases) else [])
