"""The executables and jobs that a site's logs show as exposed, worst first."""

from __future__ import annotations

from collections.abc import Sequence

from rmaguard.catalogue.defects import EFFECTS, Catalogue
from rmaguard.guard.exposures import LoggedCounts
from rmaguard.reports.exposure import Met, worst_first
from rmaguard.system.terminal import printable

MEANINGS = {
    "suspect": "its results may be wrong",
    "stopped": "it can hang, crash or fail",
    "safe": "its data is not affected",
}


def _badness(met: Sequence[Met]) -> tuple[int, int]:
    """The lower, the worse."""
    effect = met[0].defect.effect
    return EFFECTS.index(effect), -sum(one.exposure.calls for one in met if one.defect.effect == effect)


def exposed_jobs(counts: LoggedCounts, catalogue: Catalogue) -> tuple[str, str] | None:
    """The worst effect and the list, or None if no job was exposed."""
    jobs = {job: met for job, found in counts.jobs().items() if (met := worst_first(found, catalogue))}
    if not jobs:
        return None
    ranked = sorted(jobs.items(), key=lambda item: (_badness(item[1]), item[0]))
    by_executable: dict[str, list[str]] = {}
    for (executable, job, uid), met in ranked:
        lines = by_executable.setdefault(executable, [executable])
        lines.append(f"  job {job} of user {uid}: {MEANINGS[met[0].defect.effect]}")
        lines += [f"    {one.defect.name}   {one.row}" for one in met]
    lines = [
        "These executables and jobs met known defects, worst first:",
        *(line for lines in by_executable.values() for line in lines),
        "`rmaguard explain NAME` describes a defect and its cures.",
    ]
    return ranked[0][1][0].defect.effect, "\n".join(map(printable, lines))
