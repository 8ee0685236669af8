#!/usr/bin/env python3
"""Times the suite in units of one empty 4-rank launch, measured in the same run. The build does not count.

usage: bench/suite_speed.py [MPI]
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from rmaguard.mpi.installation import Installation, find_installation  # noqa: E402
from rmaguard.system.paths import temporary_root  # noqa: E402

EMPTY_JOB = "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n"
TARGETS: Sequence[tuple[str, list[str], int]] = (
    ("the quick check", ["--quick"], 25),
    ("osc/ on the default configuration", ["--only", "^osc/", "--configuration", "default"], 35),
    ("the default check", [], 175),
)


def seconds_of(command: Sequence[str], environment: Mapping[str, str]) -> float:
    start = time.monotonic()
    subprocess.run(command, env={**os.environ, **environment}, capture_output=True, check=True)
    return time.monotonic() - start


def unit_of(installation: Installation) -> float:
    family = installation.family
    with tempfile.TemporaryDirectory(dir=temporary_root(os.environ)) as directory:
        source, program = Path(directory, "empty.c"), f"{directory}/empty"
        source.write_text(EMPTY_JOB)
        rpath = f"-Wl,-rpath,{installation.wrapper.parents[1]}/lib"
        seconds_of(
            [str(installation.wrapper), str(source), "-o", program, rpath],
            {"OMPI_CC": "cc", "MPICH_CC": "cc"},
        )
        launch = [*installation.start(4), program]
        settings = {**family.test_settings(installation.release), "TMPDIR": directory}
        return statistics.median(seconds_of(launch, settings) for _ in range(9))


def main() -> None:
    installation = find_installation(sys.argv[1] if len(sys.argv) > 1 else None)
    check = [
        sys.executable,
        str(ROOT / "rmaguard"),
        "check",
        "--mpi",
        str(installation.wrapper),
        "--fail-on",
        "none",
    ]
    seconds_of([*check, "--list"], {})
    unit = unit_of(installation)
    print(f"{installation.release}: one empty launch takes {unit:.2f} s")
    for title, arguments, target in TARGETS:
        seconds = seconds_of([*check, *arguments], {})
        print(f"{title}: {seconds:.0f} s, {seconds / unit:.0f} units (target: {target})")


if __name__ == "__main__":
    main()
