"""Uses rmaguard as a user does."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RMAGUARD = [sys.executable, str(ROOT / "rmaguard")]


def execute(*command, env=None, timeout=900, **options):
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )


def rmaguard(*arguments, **options):
    return execute(*RMAGUARD, *arguments, **options)


def check(build, *arguments, **options):
    """The finished command, and its result file."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "results.json")
        done = rmaguard("check", "--mpi", build.wrapper, "--json", path, *arguments, **options)
        assert path.exists(), done.stderr
        return done, json.loads(path.read_text())


def verdicts(document, guarded, configuration="default"):
    return {
        (result["verdict"], result["defect"])
        for result in document["results"]
        if result["guarded"] == guarded and result["configuration"] == configuration
    }


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)
    return value


def words(text):
    """Undoes the wrapping of lines."""
    return " ".join(text.split())


def fired(log, mend):
    """How often a mend acted, by rank, from the counts that RMAGUARD_LOG gives at exit."""
    return {rank: int(times) for rank, times in re.findall(rf"rank (\d+) pid \d+: {mend} fired (\d+)", log)}
