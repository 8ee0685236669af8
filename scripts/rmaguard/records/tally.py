"""Sums records up. It keeps a count for each thing that is shown, and the latest few jobs."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rmaguard.records.reading import Record

STATES = ("guarded", "partly guarded", "stale", "observed", "off", "unknown")
LATEST = 100


def state_of(record: Record) -> str:
    is_partial = record["guard"] == "guarded" and (record.get("aside") or record.get("without"))
    return "partly guarded" if is_partial else str(record["guard"])


class Latest:
    def __init__(self) -> None:
        self._heap: list[tuple[str, int, Record]] = []
        self._added = 0

    def add(self, record: Record) -> None:
        self._added += 1
        if len(self._heap) < LATEST:
            heapq.heappush(self._heap, (record["time"], self._added, record))
        elif record["time"] >= self._heap[0][0]:
            heapq.heapreplace(self._heap, (record["time"], self._added, record))

    def newest_first(self) -> list[Record]:
        return [record for *_, record in sorted(self._heap, reverse=True)]


@dataclass
class UserToWarn:
    """`jobs` counts each by the worst of lost, seen and could. `example` is the latest of the worst."""

    example: Record
    jobs: Counter[str] = field(default_factory=Counter)
    defects: Counter[str] = field(default_factory=Counter)


class Tally:
    """`effects` has each catalogued defect's. One that it lacks is taken to make results wrong."""

    def __init__(self, records: Iterable[Record], effects: Mapping[str, str]) -> None:
        self._effects = effects
        self.by_day: Counter[tuple[str, str]] = Counter()  # and state
        self.by_mpi: Counter[tuple[str, str]] = Counter()  # and state
        self.failed = self.unfinished = self.saved_jobs = 0
        self.saved: dict[str, Counter[str]] = defaultdict(Counter)  # by defect and certainty
        self.to_warn: dict[int, UserToWarn] = {}
        self.met: Counter[tuple[str, str]] = Counter()  # by MPI and defect
        self.latest, self.latest_exposed = Latest(), Latest()
        kinds: dict[tuple[str, str, str, int | None], int] = defaultdict(int)
        for record in records:
            status = record["status"]
            kinds[record["time"][:10], record.get("mpi", "unknown"), state_of(record), status and 1] += 1
            self.latest.add(record)
            if record.get("met") or record.get("lost"):
                self._add_exposed(record)
        for (day, mpi, state, status), jobs in kinds.items():
            self.by_day[day, state] += jobs
            self.by_mpi[mpi, state] += jobs
            self.failed += jobs * bool(status)
            self.unfinished += jobs * (status is None and state != "unknown")

    def _add_exposed(self, record: Record) -> None:
        self.latest_exposed.add(record)
        met = record.get("met", ())
        for defect in {one["defect"] for one in met}:
            self.met[record.get("mpi", "unknown"), defect] += 1
        uncured = [one for one in met if one["outcome"] != "cured"]
        risky = [one for one in uncured if self._effects.get(one["defect"], "suspect") == "suspect"]
        if risky or record.get("lost"):
            is_seen = any(one["certainty"] == "seen" for one in risky)
            self._warn(record, "lost" if record.get("lost") else "seen" if is_seen else "could", risky)
            return
        # A job with a call that may have given wrong data does not count as saved from anything.
        left = {one["defect"] for one in uncured}
        cured = [
            one for one in met if one["defect"] not in left and self._effects.get(one["defect"]) != "safe"
        ]
        self.saved_jobs += bool(cured)
        for one in cured:
            self.saved[one["defect"]][one["certainty"]] += 1

    def _warn(self, record: Record, worst: str, risky: Iterable[Mapping[str, str]]) -> None:
        user = self.to_warn.get(record["uid"]) or self.to_warn.setdefault(record["uid"], UserToWarn(record))
        user.jobs[worst] += 1
        for defect in {one["defect"] for one in risky}:
            user.defects[defect] += 1
        is_of_the_worst = worst == next(kind for kind in ("lost", "seen", "could") if user.jobs[kind])
        if is_of_the_worst and (user.jobs[worst] == 1 or record["time"] >= user.example["time"]):
            user.example = record
