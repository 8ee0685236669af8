#!/usr/bin/env python3
"""How many programs the explorer generates, runs and judges in a second, at 2 ranks.

It avoids the triggers of all that the catalogue has measured on this release, so that no failure stops it.

usage: bench/explorer_speed.py [MPI]
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

from rmaguard.build import build_explorer
from rmaguard.catalogue import Catalogue, Trigger, load_catalogue
from rmaguard.exploring.explorer import Explorer
from rmaguard.families.family import DEFAULT, Release
from rmaguard.installation import find_installation
from rmaguard.plan import Setup
from rmaguard.testbed import Testbed

SECONDS = 10


def known_triggers(catalogue: Catalogue, release: Release) -> list[Trigger]:
    build = f"-{release.family}-{release.version}"
    return [
        trigger
        for defect in catalogue
        for row in defect.measurements
        if DEFAULT.name in row.configurations and any(name.endswith(build) for name in row.builds)
        for trigger in defect.triggers
    ]


def main() -> None:
    installation, catalogue = find_installation(sys.argv[1] if len(sys.argv) > 1 else None), load_catalogue()
    explorer = Explorer(Testbed(installation, build_explorer(installation, print), catalogue), Setup(DEFAULT))
    triggers = known_triggers(catalogue, installation.release)
    with tempfile.NamedTemporaryFile("w") as rules:
        print(*(" ".join(trigger.features) for trigger in triggers), sep="\n", file=rules, flush=True)
        outcome = explorer.search(2, 1, 0, SECONDS, Path(rules.name))
    if outcome.done is None or outcome.last_program is None:
        sys.exit(f"program {outcome.last_program} failed: {outcome.failure}")
    programs, (operations, seconds) = outcome.last_program + 1, map(float, outcome.done.split())
    speed = f"{programs / seconds:.0f} programs of {operations / programs:.1f} operations a second"
    print(f"{installation.release}: {speed} (target: 1000)")


if __name__ == "__main__":
    main()
