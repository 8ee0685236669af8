#!/usr/bin/env python3
"""How many lines of an MPI's own code for windows and files the cases reach, unguarded.

It uses the build of `patch validate --whole`, and compiles only those parts anew, with gcov's counters.
"""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from unreached import report

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.progress import Progress
from rmaguard.checking.survey import Request, survey
from rmaguard.commands.patch_options import across_hosts
from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import find_installation
from rmaguard.patching.line_counts import QUIET
from rmaguard.patching.sources import find_source
from rmaguard.patching.whole_build import WholeBuild
from rmaguard.system.processes import ProcessTree, read_proc
from rmaguard.system.steps import locked

FOLDERS = [
    *(f"ompi/mca/{part}" for part in ("osc/*", "*/ompio", "fbtl/*", "fcoll/*", "fs/*", "sharedfp/*")),
    *(
        f"{romio}/{part}"
        for romio in ("ompi/mca/io/romio*/romio", "3rd-party/romio*", "src/mpi/romio")
        for part in ("mpi-io", "adio/common", "adio/ad_ufs", "adio/ad_nfs")
    ),
]
FREEZE = ProcessTree.freeze


def let_ranks_exit(tree: ProcessTree) -> set[int]:
    """Or a crash or hang would lose the counts of all the cases of its launch."""
    ranks = {pid for pid in tree.members() if read_proc(pid, "comm") == b"cases\n"}
    for pid in sorted(tree.members(), key=ranks.__contains__):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGPWR if pid in ranks else signal.SIGSTOP)
    deadline = time.monotonic() + 5
    while ranks & tree.members() and time.monotonic() < deadline:
        time.sleep(0.05)
    return FREEZE(tree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=("openmpi", "mpich"))
    parser.add_argument("source", help="as for `patch validate --source`, such as debian or debian:trixie")
    parser.add_argument("--full", action="store_true", help="as for `check`")
    parser.add_argument("--only", action="append", help="as for `check`; the default is osc/ and io/")
    parser.add_argument("--simulate-hosts", type=int, default=0, metavar="N", help="as for `check`")
    parser.add_argument("--configuration", help="as for `check`")
    parser.add_argument("--add", action="store_true", help="add to the counts of the last run")
    options, progress = parser.parse_args(), Progress(sys.stderr)

    source = find_source(options.source, options.family, progress.say)
    family = FAMILIES[source.release.family]
    installed = family.describe(find_installation(f"mpicc.{options.family}").wrapper)
    build = WholeBuild(source, family.source_build.configure_arguments(source.release, installed), print)
    tree, output = build.directory / "work/tree", build.directory / "coverage"
    with locked(build.directory, progress.say):
        if not options.add:
            build.build_unpatched()
        folders = [path for name in FOLDERS for path in sorted(tree.glob(name)) if any(path.glob("*.lo"))]
        if not options.add:
            files = [str(file.relative_to(tree)) for folder in folders for file in folder.glob("*.c")]
            (output / "build").mkdir(parents=True, exist_ok=True)
            build.build_patched(source.tree, [f for f in files if (source.tree / f).exists()], output)
        preload = output / "leave_counts.so"
        compiler = ["cc", "-shared", "-fPIC", "-o", str(preload)]
        subprocess.run([*compiler, Path(__file__).with_name("leave_counts.c")], check=True)
        request = Request(options.only or ["^(osc|io)/"], options.configuration, options.full, guarded=False)
        request = replace(request, settings={**QUIET, "LD_PRELOAD": str(preload)})
        request = across_hosts(request, options.simulate_hosts)
        counting = find_installation(str(build.directory / "work/prefix"))
        # A rank whose heap is corrupt cannot write its counts, so the launches are short.
        short_launches = mock.patch("rmaguard.checking.plan.LONGEST_BATCH", 25)
        with short_launches, mock.patch.object(ProcessTree, "freeze", let_ranks_exit):
            done = survey(counting, request, load_catalogue(), progress)
        for result in (result for result in done.results if result.is_unexplained):
            progress.say(f"Not in the catalogue: {result.case} [{result.configuration}]: {result.detail}")
        report(tree, folders, output / "unreached.txt")


if __name__ == "__main__":
    main()
