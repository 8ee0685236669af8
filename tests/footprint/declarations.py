"""Holds the counts of a guarded or observed job against those of the job without the guard."""

import math
from collections import Counter
from functools import cache

import tomllib

from driving import ROOT

FIRED = "fired "
# Neither is the same in any two runs. Each has a factor and a margin: bytes, and microseconds.
NOISE = {"memory": (1.25, 24 << 20), "cpu": (1.5, 400_000)}
BYTES_OF = {"read_bytes": "reads", "written_bytes": "writes", "locked_bytes": "locks"}


@cache
def declarations():
    return tomllib.loads((ROOT / "shim/footprints.toml").read_text())


def fired_in(counts):
    return {name.removeprefix(FIRED): times for name, times in counts.items() if FIRED in name and times}


def allowance(counts, mode):
    """By how much each count may differ. A mend that may change some calls may change their bytes too."""
    allowed = Counter()
    for name, times in fired_in(counts).items():
        for counter, each in declarations().get(name, {}).get("adds", {}).items():
            allowed[counter] += math.inf if each == "any" else each * times
    occasions = {"files": counts["files"], "windows": counts["windows"], "pairs": counts["ranks"] ** 2}
    for declaration in declarations().values():
        for occasion, adds in declaration.get(mode, {}).items():
            allowed.update({counter: each * occasions[occasion] for counter, each in adds.items()})
    return Counter({**allowed, **{name: math.inf for name, calls in BYTES_OF.items() if allowed[calls]}})


def undeclared(bare_runs, runs, mode, with_time=False):
    """A sentence for each count that lies outside those of the unguarded runs in every one of `runs`."""
    found = {}
    names = {name for run in [*bare_runs, *runs] for name in run if FIRED not in name}
    for name in sorted(names - {"files", "windows", "ranks", *([] if with_time else ["cpu"])}):
        least, most = min(run[name] for run in bare_runs), max(run[name] for run in bare_runs)
        factor, margin = NOISE.get(name, (1, 0))
        limits = (-math.inf, most * factor + margin) if name in NOISE else (least, most)
        slack = [allowance(run, mode)[name] for run in runs]
        if all(run[name] > limits[1] + more for run, more in zip(runs, slack)) or all(
            run[name] < limits[0] - more for run, more in zip(runs, slack)
        ):
            found[name] = f"{name}: {most:,} unguarded, {runs[0][name]:,} {mode}"
    return {name: sentence for name, sentence in found.items() if BYTES_OF.get(name) not in found}


def lasting(measure, mode, bare, first, with_time=False, repeats=3):
    """The differences that last through more runs, since the counts of a job with a race or a poll vary.

    `measure(mode)` gives the counts of another run, or None if that has failed.
    """
    bare_runs, runs = [bare], [first]
    while (found := undeclared(bare_runs, runs, mode, with_time)) and len(runs) <= repeats:
        if (again := measure("unguarded")) is None:
            return {}
        bare_runs.append(again)
        runs.append(measure(mode) or first)
    return found
