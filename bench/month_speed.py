#!/usr/bin/env python3
"""Times `rmaguard jobs` on generated records, against parsing the same lines as JSON and no more.

A fifth of the jobs have met a defect, on two hosts each. There are 200 users and 50 hosts.

usage: bench/month_speed.py
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = (ROOT / "tests/stored/records-format-1.jsonl").read_text().splitlines()


def generate(folder: Path, jobs: int) -> None:
    chance, (own, event) = random.Random(1), (json.loads(line) for line in SAMPLES[:2])
    for first in range(0, jobs, 100_000):
        files: dict[str, list[str]] = defaultdict(list)
        for number in range(first, min(first + 100_000, jobs)):
            time_of_day = f"2027-01-{chance.randint(1, 31):02}T{chance.randrange(24):02}:00:00Z"
            job = {
                "run": f"{number:016x}",
                "uid": chance.randrange(200),
                "job": str(number),
                "time": time_of_day,
            }
            for line in [own, *[event] * 2 * (number % 5 == 0)]:
                name = f"2027-01.{job['uid']}.node{chance.randrange(50)}.jsonl"
                files[name].append(json.dumps({**line, **job}, separators=(",", ":")) + "\n")
        for name, lines in files.items():
            with open(folder / name, "a") as file:
                file.writelines(lines)


def measured(code: str) -> tuple[float, int]:
    """Seconds of CPU, and the peak of memory in MiB."""
    script = f"import sys, time; {code}; print(open('/proc/self/status').read(), time.process_time())"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    return float(output.split()[-1]), int(output.partition("VmHWM:")[2].split()[0]) >> 10


def main() -> None:
    for jobs in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), jobs)
            parsing, _ = measured(
                f"import json, glob; all(json.loads(l) for p in glob.glob('{folder}/*') for l in open(p))"
            )
            arguments = ["jobs", folder, "--month", "2027-01", "--html", f"{folder}/page.html"]
            seconds, memory = measured(
                f"sys.path[:0] = ['{ROOT}/scripts']; from rmaguard import cli; cli.main({arguments})"
            )
        print(
            f"{jobs:,} jobs: {seconds:.1f} s, {seconds / parsing:.1f} times the parsing alone; {memory} MiB"
        )


if __name__ == "__main__":
    main()
