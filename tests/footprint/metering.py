"""Runs a job unguarded, observed or guarded, with meter.c under its ranks, and reads what that counted."""

import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from driving import ROOT, execute

HERE = Path(__file__).parent
UNGUARDED, OBSERVED, GUARDED = "unguarded", "observed", "guarded"
# Ranks report to `run` and to a check through these. The first is a flag that one harm row raises often.
OWN_FILES = "may_swap /roll- /footprint-log /reports/ /rmaguard-gate /rmaguard-meter"


def build_meter(folder):
    library = Path(folder, "meter.so")
    subprocess.run(["gcc", "-O1", "-shared", "-fPIC", HERE / "meter.c", "-ldl", "-o", library], check=True)
    return library


@cache
def tallies_in(*libraries):
    """Where each library counts how often its mends have fired."""
    found = (re.search(r"(\w+) b \w+talliesE", execute("nm", library).stdout) for library in libraries)
    return " ".join(f"{Path(library).name}={place[1]}" for library, place in zip(libraries, found))


def read_stretches(folder):
    """The counts of all ranks together, by stretch of the job."""
    stretches = defaultdict(Counter)
    for path in Path(folder).iterdir():
        before = Counter()
        for line in re.findall(r"\{.*\}", path.read_text(errors="replace")):
            totals = json.loads(line)
            stretch, memory = stretches[totals.pop("stretch")], totals.pop("memory")
            stretch.update({name: total - before[name] for name, total in totals.items()}, memory=memory)
            before = Counter(totals)
    return dict(stretches)


@contextmanager
def metered(libraries):
    """Gives the variables for a job whose ranks have the meter, and a function that reads its counts."""
    with tempfile.TemporaryDirectory(prefix="rmaguard-meter") as folder:
        settings = {
            "FOOTPRINT_FOLDER": folder,
            "FOOTPRINT_IGNORED": OWN_FILES,
            "FOOTPRINT_TALLIES": tallies_in(*libraries),
        }
        yield settings, lambda: read_stretches(folder)


def under(meter, *rank):
    """A rank's command, with the meter behind all other preloads."""
    return ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', str(meter), *map(str, rank)]


class Guard:
    """`rmaguard run` for one MPI. `tree` may be another checkout, whose shim is then the one on trial."""

    def __init__(self, wrapper, tree=ROOT):
        self._run = ["/usr/bin/python3", str(Path(tree, "rmaguard")), "run", "--mpi", str(wrapper)]
        preloads = subprocess.check_output([*self._run, "--", "printenv", "LD_PRELOAD"], text=True)
        self.libraries = preloads.strip().split(":")

    def prefix(self, mode, folder):
        """Only with a log does the shim count its mends."""
        words = {
            UNGUARDED: [],
            OBSERVED: [*self._run, "--observe", "--"],
            GUARDED: ["env", f"RMAGUARD_LOG={folder}/footprint-log", *self._run, "--"],
        }
        return words[mode]
