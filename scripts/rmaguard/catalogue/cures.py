"""The cures of a defect, the releases that need them, and the list of the catalogue's files."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rmaguard.mpi.release import Release, Span
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import SOURCE_ROOT


@dataclass(frozen=True)
class Cure:
    kind: str
    settings: Mapping[str, str]
    mends: Sequence[str]
    text: str
    risk: str
    automatic: bool
    wraps_calls: bool
    without_shim: bool
    is_partial: bool = False  # `run` applies it, but some of the defect's cases still fail

    @property
    def only_tells(self) -> bool:
        return bool(self.mends) and all(mend.startswith("tell-") for mend in self.mends)

    @property
    def instruction(self) -> str:
        """The command that applies this cure, or else its advice in words."""
        assignments = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.settings.items())
        if self.kind == "setting":
            return f"export {assignments}"
        if self.kind == "mend":
            return f"{'' if self.automatic else assignments} rmaguard run -- mpirun ...".strip()
        return self.text


@dataclass(frozen=True)
class Prescription:
    name: str
    spans: tuple[Span, ...]
    cures: tuple[Cure, ...]
    is_of_site: bool
    imports: str  # a regular expression over a program's imported functions, if only those lead to it

    def affects(self, release: Release) -> bool:
        return any(span.holds(release) for span in self.spans)

    @property
    def named_cures(self) -> list[Cure]:
        """What naming it asks for: the cures that `run` applies anyway, or else one that it leaves out."""
        runnable = [cure for cure in self.cures if cure.kind in ("setting", "mend")]
        return [cure for cure in runnable if cure.automatic] or sorted(runnable, key=lambda c: not c.mends)[
            :1
        ]

    @property
    def is_mended(self) -> bool:
        """Whether `run` claims to cure this defect."""
        return any(cure.automatic and not cure.is_partial for cure in self.cures)


SITE_DEFECTS = "RMAGUARD_DEFECTS"


def defect_files() -> list[str]:
    """The defect files, a site's own first. A site's file replaces a built-in one of the same name."""
    files: dict[str, str] = {}
    for folder in (*filter(None, os.environ.get(SITE_DEFECTS, "").split(":")), f"{SOURCE_ROOT}/defects"):
        try:
            names = sorted(n for n in os.listdir(folder) if n.lower().endswith(".toml") and n[0] != ".")
        except OSError as problem:
            raise Refusal(f"cannot read the folder of defects {folder}: {problem.strerror}") from None
        for name in names:
            files.setdefault(name[: -len(".toml")], os.path.abspath(f"{folder}/{name}"))
    return list(files.values())
