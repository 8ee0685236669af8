#!/usr/bin/env python3
"""How many lines of an MPI's own code for windows and files `check` reaches.

It uses the build of `patch validate --whole`, and compiles only those parts anew, with gcov's counters.
A rank writes its counts as it exits, so what only a crashed or killed rank has reached does not count.

usage: bench/library_coverage.py openmpi|mpich SOURCE [ARGUMENTS FOR check]

SOURCE is as for `patch validate --source`, such as debian or debian:trixie.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import find_installation
from rmaguard.patching.line_counts import executed_in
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


def say(line: str) -> None:
    print(line, file=sys.stderr)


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
        originals = [str(file) for file in files if (source.tree / file).exists()]
        counting = build.build_patched(source.tree, originals, output).after
        check = [
            SOURCE_ROOT / "rmaguard",
            "check",
            "--mpi",
            counting.installation.wrapper,
            "--fail-on",
            "none",
        ]
        command = [*map(str, check), *sys.argv[3:]]
        subprocess.run(command, stdout=sys.stderr, env={**os.environ, **counting.settings}, check=True)
        counted = executed_in(tree)
    missed = []
    for name in (folder.relative_to(tree) for folder in folders):
        files_of = {path: lines for path, lines in counted.items() if Path(path).parent == name}
        unreached = [f"{path}:{n}\n" for path, lines in files_of.items() for n in lines if not lines[n]]
        total = sum(map(len, files_of.values()))
        print(f"{name!s:50} {total:6} lines {1 - len(unreached) / total:5.0%}")
        missed += unreached
    (output / "unreached.txt").write_text("".join(missed))
    print(f"The lines that {source.release} did not reach are in {output / 'unreached.txt'}")


if __name__ == "__main__":
    main()
