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

from rmaguard.catalogue.defects import Catalogue, load_catalogue
from rmaguard.catalogue.signatures import Circumstances, Signature
from rmaguard.checking.plan import Setup
from rmaguard.checking.testbed import Testbed
from rmaguard.exploring.explorer import Explorer
from rmaguard.mpi.builds import build_explorer
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.mpi.installation import Installation, find_installation

SECONDS = 10


def known_triggers(catalogue: Catalogue, installation: Installation) -> list[Signature]:
    """Of the defects that its default configuration may have."""
    around = Circumstances(installation.release, frozenset({("osc", "rdma"), ("osc", "sm")}))
    known = (defect for defect in catalogue if defect.affects(installation.release))
    return [trigger for defect in known for trigger in defect.triggers if trigger.applies_in(around)]


def main() -> None:
    installation, catalogue = find_installation(sys.argv[1] if len(sys.argv) > 1 else None), load_catalogue()
    explorer = Explorer(Testbed(installation, build_explorer(installation, print), catalogue), Setup(DEFAULT))
    triggers = known_triggers(catalogue, installation)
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
