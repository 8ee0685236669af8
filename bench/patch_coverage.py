#!/usr/bin/env python3
"""Which lines of a series no case executes, over more ways of running than one validation has.

usage: bench/patch_coverage.py SERIES SOURCE [ARGUMENTS FOR configure]

SERIES is a folder of patches/, and SOURCE is as for `patch validate --source`.
"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.progress import Progress
from rmaguard.checking.survey import Request
from rmaguard.commands.patch_options import across_hosts
from rmaguard.patching.choice import BuildChoice
from rmaguard.patching.patch_files import read_patches
from rmaguard.patching.validation import Validator

UNGUARDED = Request(guarded=False)
WAYS = [
    replace(UNGUARDED, only=["^(osc|shmem|vader)/"]),
    replace(UNGUARDED, only=["^io/"], full=True),
    across_hosts(replace(UNGUARDED, only=["^osc/"]), 3),
    across_hosts(replace(UNGUARDED, only=[r"^io/ManyFiles\."], full=True), 2),
]
# These paths no configuration of `check` takes in Open MPI 5.0.7, which hands ROMIO no hints.
SETTINGS = {
    "io/(EndOfFile|NoData|EveryCall)": {
        "ROMIO_HINTS": str(Path(__file__).resolve().with_name("romio.hints"))
    },
    "io/ReadFaults.*independent": {"ROMIO_FSTYPE_FORCE": "nfs:"},
    r"osc/DerivedDatatypes\..*/create_(get_)?accumulate": {
        "OMPI_MCA_osc_ucx_enable_nonblocking_accumulate": "1"
    },
}
WAYS += [replace(UNGUARDED, only=[only], full=True, settings=more) for only, more in SETTINGS.items()]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    patches, progress = read_patches([Path(sys.argv[1])]), Progress(sys.stderr)
    with BuildChoice(sys.argv[2], configure=sys.argv[3:], whole=True).sides(patches, progress.say) as sides:
        for way in WAYS:
            lines = Validator(way, load_catalogue(), progress).lines_executed(sides)
            if lines is None:
                sys.exit("gcov has given no counts")
            progress.say(f"So far {lines.executed} of {lines.executed + len(lines.missed)} lines")
            left = [*lines.missed, *(f"{path}: not compiled" for path in lines.unbuilt)]
        print(*left, sep="\n")


if __name__ == "__main__":
    main()
