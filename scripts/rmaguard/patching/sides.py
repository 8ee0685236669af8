"""The two MPIs that a validation compares."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.mpi.installation import Installation
from rmaguard.system.errors import Refusal
from rmaguard.system.steps import StepFailed


@dataclass(frozen=True)
class Side:
    """`enter` puts its files in place. Results may be reused while a non-empty `identity` is the same."""

    installation: Installation
    settings: Mapping[str, str] = field(default_factory=dict)
    identity: str = ""
    enter: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Sides:
    """`components` are the rebuilt ones that a site can take."""

    before: Side
    after: Side
    method: str
    components: Sequence[Path] = ()


def does_not_compile(failure: StepFailed, tree: Path, log: Path) -> Refusal:
    return Refusal(f"the patch does not compile; from {log}:\n{failure.excerpt.replace(f'{tree}/', '')}")
