#!/usr/bin/env python3
"""How many lines of an MPI's own code for windows and files `check` reaches.

It uses the build of `patch validate --whole`, and compiles only those parts anew, with gcov's counters.
A rank writes its counts as it exits, so what only a crashed or killed rank has reached does not count.

usage: bench/library_coverage.py openmpi|mpich SOURCE [ARGUMENTS FOR check]

SOURCE is as for `patch validate --source`, such as debian or debian:trixie.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import find_installation
from rmaguard.patching.sources import find_source
from rmaguard.patching.whole_build import WholeBuild
from rmaguard.system.paths import SOURCE_ROOT
from rmaguard.system.steps import locked

FOLDERS = [
    *(f"ompi/mca/{part}" for part in ("osc/*", "*/ompio", "fbtl/*", "fcoll/*", "fs/*", "sharedfp/*")),
    *(
        f"{romio}/{part}"
        for romio in ("ompi/mca/io/romio*/romio", "3rd-party/romio*", "src/mpi/romio")
        for part in ("mpi-io", "adio/common", "adio/ad_ufs", "adio/ad_nfs")
    ),
]
Lines = dict[tuple[Path, int], bool]


def say(line: str) -> None:
    print(line, file=sys.stderr)


def lines_of(folder: Path, tree: Path) -> Lines:
    """Whether each line with code was reached. An inline function counts once for all files that have it."""
    reached: Lines = defaultdict(bool)
    command = ["gcov", "--json-format", "--stdout", *map(str, folder.rglob("*.gcno"))]
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        unit = json.loads(line)
        for file in unit["files"]:
            path = Path(unit["current_working_directory"], file["file"]).resolve()
            for entry in file["lines"] if path.parent == folder else []:
                reached[path.relative_to(tree), entry["line_number"]] |= entry["count"] > 0
    return reached


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in ("openmpi", "mpich"):
        sys.exit(__doc__)
    source = find_source(sys.argv[2], sys.argv[1], say)
    family = FAMILIES[source.release.family]
    installed = family.describe(find_installation(f"mpicc.{sys.argv[1]}").wrapper)
    arguments = family.source_build.configure_arguments(source.release, installed)
    build = WholeBuild(source, arguments, say)
    with locked(build.directory, say):
        build.build_unpatched()
        tree, output = build.directory / "work/tree", build.directory / "coverage"
        folders = [
            path for pattern in FOLDERS for path in sorted(tree.glob(pattern)) if any(path.glob("*.lo"))
        ]
        files = [file.relative_to(tree) for folder in folders for file in folder.glob("*.c")]
        (output / "build").mkdir(parents=True, exist_ok=True)
        with patch.dict(os.environ, MAKEFLAGS=r"CC=gcc\ -fprofile-arcs\ -ftest-coverage"):
            originals = [str(file) for file in files if (source.tree / file).exists()]
            # With a file that is not C, the whole tree is made, which links Open MPI 5 with its ROMIO.
            originals += [path.name for path in source.tree.glob("README*")]
            counting = build.build_patched(source.tree, originals, output).after
        check = [
            SOURCE_ROOT / "rmaguard",
            "check",
            "--mpi",
            counting.installation.wrapper,
            "--fail-on",
            "none",
        ]
        subprocess.run([*map(str, check), *sys.argv[3:]], stdout=sys.stderr, check=True)
        parts = {folder.relative_to(tree): lines_of(folder, tree) for folder in folders}
    for name, lines in parts.items():
        print(f"{name!s:50} {len(lines):6} lines {sum(lines.values()) / len(lines):5.0%}")
    missed = (
        f"{path}:{line}\n" for lines in parts.values() for (path, line), hit in lines.items() if not hit
    )
    (output / "unreached.txt").write_text("".join(missed))
    print(f"The lines that {source.release} did not reach are in {output / 'unreached.txt'}")


if __name__ == "__main__":
    main()
