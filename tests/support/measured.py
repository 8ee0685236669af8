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


def was_told(result):
    return f"cannot cure {result['defect']} in " in str(result["output"])


def neither_cured_nor_told(results, catalogue):
    """The guarded results of that kind. The harm rows see that the partial cures do tell."""
    partial = {defect.name for defect in catalogue if any(cure.is_partial for cure in defect.cures)}
    return [
        r
        for r in results
        if r["guarded"] and r["verdict"] == "fail" and r["defect"] not in partial and not was_told(r)
    ]


def wrong_in_silence(results, catalogue):
    return [r for r in neither_cured_nor_told(results, catalogue) if r["symptom"] == "wrong data"]
