"""The view of a month's jobs: one document, and that as text. month.html makes a page of it."""

from __future__ import annotations

import pwd
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from rmaguard.catalogue.defects import Catalogue, Defect
from rmaguard.catalogue.patch_index import patched_defects
from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.release import version_numbers
from rmaguard.records.reading import LeftOut, Record
from rmaguard.records.tally import STATES, Tally, state_of
from rmaguard.reports.triage import count
from rmaguard.system.terminal import paragraph

FORMAT = 1
MOST_ROWS = 10
MEANINGS = {
    "guarded": "guarded",
    "partly guarded": "partly guarded",
    "stale": "under a stale module",
    "observed": "only observed",
    "off": "left alone",
    "unknown": "without a line from their first rank",
}
UNCURED = {"lost": "lost data", "seen": "seen to go wrong", "could": "could go wrong"}
CURED = {"seen": "would have gone wrong", "could": "could have gone wrong"}
LEFT_OUT = {
    "damaged_lines": "Damaged lines",
    "later_lines": "Lines of a later rmaguard",
    "log_lines": "Lines of RMAGUARD_LOG, which `rmaguard explain --log` reads",
    "unreadable_files": "Files that you may not read",
}

Document = dict[str, Any]


@cache
def _login_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except (KeyError, OverflowError):
        return ""


def _user_of(record: Record) -> str:
    """The record's own name is only what the job's environment said."""
    return _login_of(record["uid"]) or f"{record.get('user', 'user')} ({record['uid']})"


def _ways_to_end(defect: Defect, mpi: str) -> list[str]:
    family = next((key for key, known in FAMILIES.items() if mpi.startswith(known.name.split()[0])), "")
    version = re.sub(r"^\D*", "", mpi)
    numbers = version_numbers(version)
    spans = [
        span for span in defect.spans if span.family == family and version_numbers(span.first) <= numbers
    ]
    fixed = spans[-1].fixed if spans else ""
    ways = [f"{FAMILIES[family].name} {fixed}"] if fixed and version_numbers(fixed) > numbers else []
    return ["a patch from `rmaguard patch export`"] * (defect.name in patched_defects(family, version)) + ways


def _by_state(counts: Counter[tuple[str, str]]) -> dict[str, dict[str, int]]:
    keys = sorted({key for key, _ in counts})
    return {key: {state: counts[key, state] for state in STATES if counts[key, state]} for key in keys}


def as_document(tally: Tally, month: str, left_out: LeftOut, catalogue: Catalogue) -> Document:
    defects = {defect.name: defect for defect in catalogue}

    def shown(record: Record) -> Record:
        return {**record, "user": _user_of(record), "state": state_of(record)}

    saved = [
        {
            "defect": name,
            "title": defects[name].title if name in defects else "",
            "seen": jobs["seen"],
            "could": jobs["could"],
        }
        for name, jobs in tally.saved.items()
    ]
    to_warn: list[Document] = [
        {
            "user": _user_of(user.example),
            **{kind: user.jobs[kind] for kind in ("lost", "seen", "could")},
            "defects": dict(user.defects.most_common()),
            "example": shown(user.example),
        }
        for user in tally.to_warn.values()
    ]
    rebuilding = [
        {"mpi": mpi, "defect": name, "jobs": jobs, "ended_by": ways}
        for (mpi, name), jobs in tally.met.most_common()
        if name in defects and (ways := _ways_to_end(defects[name], mpi))
    ]
    states = {state: sum(n for (_, other), n in tally.by_mpi.items() if other == state) for state in STATES}
    return {
        "format": FORMAT,
        "month": month or None,
        "jobs": sum(states.values()),
        "states": states,
        "failed": tally.failed,
        "unfinished": tally.unfinished,
        "days": _by_state(tally.by_day),
        "mpis": _by_state(tally.by_mpi),
        "saved_jobs": tally.saved_jobs,
        "saved": sorted(saved, key=lambda row: (row["seen"], row["could"]), reverse=True),
        "users_to_warn": sorted(
            to_warn, key=lambda row: (row["lost"], row["seen"], row["could"]), reverse=True
        ),
        "rebuilding_would_end": rebuilding,
        "latest_exposed": [*map(shown, tally.latest_exposed.newest_first())],
        "latest": [*map(shown, tally.latest.newest_first())],
        "left_out": asdict(left_out),
    }


def share(part: int, whole: int) -> str:
    """Only all jobs are 100%, and only none 0%."""
    percent = round(100 * part / whole)
    return (
        "over 99%"
        if percent == 100 and part < whole
        else "under 1%"
        if part and not percent
        else f"{percent}%"
    )


def in_states(states: Mapping[str, int]) -> str:
    whole = sum(states.values())
    return ", ".join(f"{n:,} {MEANINGS[state]} ({share(n, whole)})" for state, n in states.items() if n)


def headline(month: Document) -> str:
    period = f"in {month['month']}" if month["month"] else "in all"
    return f"{count(month['jobs'], 'job')} {period}{': ' * bool(month['jobs'])}{in_states(month['states'])}."


def remarks(month: Document) -> Iterator[str]:
    if month["failed"]:
        yield f"{count(month['failed'], 'job')} ended with another status than 0."
    if month["unfinished"]:
        yield f"{count(month['unfinished'], 'job')} had not come to an end: still running, crashed or killed."
    if month["states"]["stale"]:
        yield "Under a stale module most mends are off. `rmaguard stale` says whether one still is."
    yield from (f"{LEFT_OUT[kind]}: {number:,}." for kind, number in month["left_out"].items() if number)


def jobs_by_certainty(row: Mapping[str, Any], words: Mapping[str, str] = UNCURED) -> str:
    return ", ".join(f"{row[kind]:,} {text}" for kind, text in words.items() if row.get(kind))


def _section(heading: str, rows: Sequence[str]) -> list[str]:
    more = [f"  The page and the JSON have {len(rows) - MOST_ROWS:,} more."] * (len(rows) > MOST_ROWS)
    return ["", heading, *(paragraph(row, " " * 6, "  ") for row in rows[:MOST_ROWS]), *more] if rows else []


def _warning(row: Document) -> str:
    job = row["example"]
    example = f"job {job.get('job', 'without an id')} of {job['time'][:10]}, {job.get('program', '')}"
    defects = ", ".join(row["defects"]) or "failed writes"
    return f"{row['user']}: {jobs_by_certainty(row)}; {defects}; as in {example}"


def as_text(month: Document) -> str:
    saved = [f"{row['defect']}: {jobs_by_certainty(row, CURED)}" for row in month["saved"]]
    rebuilding = [
        f"{row['mpi']}, {row['defect']}: {count(row['jobs'], 'job')}; {' or '.join(row['ended_by'])}"
        for row in month["rebuilding_would_end"]
    ]
    lines = [
        *(paragraph(line, "  ", "") for line in (headline(month), *remarks(month))),
        *_section("By MPI:", [f"{mpi}: {in_states(states)}" for mpi, states in month["mpis"].items()]),
        *_section(f"The guard saved {count(month['saved_jobs'], 'job')}, from these:", saved),
        *_section(
            "Users to warn, with their jobs whose results may be wrong:",
            [*map(_warning, month["users_to_warn"])],
        ),
        *_section("A rebuilt MPI would end these:", rebuilding),
    ]
    if month["jobs"] and not month["users_to_warn"]:
        lines += ["", "No job was found with a call that makes wrong data and was not cured."]
    return "\n".join(lines)
