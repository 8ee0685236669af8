"""What `run --dry-run` prints."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence

from rmaguard.catalogue.defects import EFFECTS, load_catalogue
from rmaguard.guard.job_guard import Choice
from rmaguard.mpi.launchers.option_files import copies
from rmaguard.system.terminal import printable, shell_word


def _uncured(choice: Choice) -> list[str]:
    left = [defect for defect in load_catalogue() if defect.name in choice.uncured]
    left.sort(key=lambda defect: EFFECTS.index(defect.effect))
    lines = [f"  {defect.name:<35}{defect.title}" for defect in left]
    if choice.guard.treatments and not choice.saved.is_used:
        lines.append(
            "  Most defects that have no cure are listed only after `rmaguard check` has shown them."
        )
    return ["These stay uncured:" if left else "No known defect stays uncured.", *lines, ""] if lines else []


def describe(command: Sequence[str], environment: Mapping[str, str], choice: Choice, title: str) -> str:
    lines = [title, ""]
    for treatment in choice.guard.treatments:
        cure = treatment.cure
        means = [*map("=".join, cure.settings.items()), *cure.mends] or ["a look at this node"]
        lines.append(f"  {treatment.defect:<35}{', '.join(means)}: {treatment.reason}")
    if choice.guard.treatments and not choice.selection.only:
        lines.append(
            "  The mends of librmaguard.so are on for any MPI, and act only on Open MPI's own files."
        )
    lines += [""] * bool(choice.guard.treatments) + _uncured(choice)
    for path, text in copies.items():
        lines += [
            f"  {path} is this copy of the launcher's file:",
            *(f"    {line}" for line in text.splitlines()),
            "",
        ]
    for name, value in environment.items():
        if os.environ.get(name) != value:
            lines.append(f"{name}={shell_word(value)} \\")
    return "\n".join(map(printable, [*lines, shlex.join(command)]))
