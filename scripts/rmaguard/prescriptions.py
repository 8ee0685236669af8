"""The part of the catalogue that guarding a job needs. It loads without the rest, and quickly."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from .families.family import Release, version_numbers
from .memo import remembered
from .places import SOURCE_ROOT

DEFECTS = SOURCE_ROOT / "defects"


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

    @property
    def instruction(self) -> str:
        """What the user types, or does."""
        assignments = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.settings.items())
        if self.kind == "setting":
            return f"export {assignments}"
        if self.kind == "mend":
            return f"{'' if self.automatic else assignments} rmaguard run -- mpirun ...".strip()
        return self.text


@dataclass(frozen=True)
class Span:
    """Releases of one family, from `first` up to but not including `fixed`."""

    family: str
    first: str
    fixed: str
    hidden_on_one_node: bool = False

    def holds(self, release: Release) -> bool:
        version = version_numbers(release.version)
        return (
            release.family == self.family
            and version >= version_numbers(self.first)
            and (not self.fixed or version < version_numbers(self.fixed))
        )


@dataclass(frozen=True)
class Prescription:
    name: str
    spans: tuple[Span, ...]
    cures: tuple[Cure, ...]

    def affects(self, release: Release) -> bool:
        return any(span.holds(release) for span in self.spans)

    @property
    def is_mended(self) -> bool:
        """Whether `run` claims to cure it."""
        return any(cure.automatic for cure in self.cures)


def _from_catalogue() -> list[Any]:
    from .catalogue import load_catalogue

    return [
        [defect.name, [*map(asdict, defect.spans)], [*map(asdict, defect.cures)]]
        for defect in load_catalogue()
    ]


def load_prescriptions() -> Sequence[Prescription]:
    sources = [__file__, *(f"{DEFECTS}/{name}" for name in sorted(os.listdir(DEFECTS)))]
    return [
        Prescription(name, tuple(Span(**span) for span in spans), tuple(Cure(**cure) for cure in cures))
        for name, spans, cures in remembered(("prescriptions", DEFECTS), sources, _from_catalogue)
    ]
