"""What the `[[measured]]` rows of defects/ expect of each build. The product itself does not read them."""

from dataclasses import dataclass

import tomllib

from driving import ROOT


@dataclass(frozen=True)
class Measured:
    defect: str
    builds: list
    configurations: list
    sweep: bool = False
    full: bool = False
    hosts: bool = False


MEASURED = [
    Measured(path.stem, **row)
    for path in sorted(ROOT.glob("defects/*.toml"))
    for row in tomllib.loads(path.read_text()).get("measured", [])
]
