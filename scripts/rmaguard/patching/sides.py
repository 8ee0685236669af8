"""The two MPIs that a validation compares."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.mpi.installation import Installation
from rmaguard.patching.line_counts import LineCounts
from rmaguard.system.errors import Refusal
from rmaguard.system.steps import StepFailed


@dataclass(frozen=True)
class Side:
    """The MPI without or with the patch. `enter` installs it; a non-empty `identity` keys cached results."""

    installation: Installation
    settings: Mapping[str, str] = field(default_factory=dict)
    identity: str = ""
    enter: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Sides:
    """The unpatched and the patched MPI. The patched one has gcov's counters.

    `lines` reads those, and `components` then builds the files that a site can install, without counters.
    """

    before: Side
    after: Side
    method: str
    components: Callable[[], Sequence[Path]] = lambda: ()
    lines: Callable[[], LineCounts | None] = lambda: None


class DoesNotCompile(Refusal):
    def __init__(self, failure: StepFailed, tree: Path, log: Path) -> None:
        super().__init__(
            f"the patch does not compile; from {log}:\n{failure.excerpt.replace(f'{tree}/', '')}"
        )
