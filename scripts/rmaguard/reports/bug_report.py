"""What upstream's issue template asks for, in Markdown, from a saved result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rmaguard.catalogue.defects import Defect
from rmaguard.catalogue.reproducers import Reproducer, read_reproducer
from rmaguard.reports.page import command_for
from rmaguard.results.findings import Finding
from rmaguard.results.result_file import ResultFile
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import printable

TRACKERS = {
    "HDF5": "https://github.com/HDFGroup/hdf5/issues",
    "Open MPI": "https://github.com/open-mpi/ompi/issues",
    "MPICH": "https://github.com/pmodels/mpich/issues",
}


def _block(lines: Sequence[str], language: str = "text") -> str:
    """A Markdown code block whose fence is longer than any run of backquotes in the lines."""
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


@dataclass(frozen=True)
class Attachments:
    """A C file, how it ended and what it printed if it was run, and the subjects of validated patches."""

    reproducer: Reproducer | None = None
    ending: str = ""
    output: str = ""
    fixes: Sequence[str] = ()


def _reproduction(attached: Attachments) -> list[str]:
    if not (reproducer := attached.reproducer):
        return []
    seen = [f"Here it {attached.ending}, and printed:", _block(attached.output.splitlines()[:30])]
    return [
        "This program fails where the defect is present. For wrong data it prints `WRONG:`.",
        _block(reproducer.source.decode(errors="replace").splitlines(), "c"),
        _block(["mpicc reproducer.c -o reproducer", reproducer.launch], "sh"),
        *([f"{reproducer.placing} Name them in the launcher's options."] if reproducer.hosts else []),
        *(seen if attached.ending else []),
    ]


def _fix(attached: Attachments) -> list[str]:
    text = "With the following patch the cases of this defect pass, and no other that was run got worse."
    return ["### A fix", text, _block(attached.fixes)] if attached.fixes else []


def as_bug_report(defect: Defect, columns: Sequence[ResultFile], attached: Attachments | None = None) -> str:
    """Without `attached` it has the defect's own C file, if there is one."""
    attached = attached or Attachments(
        read_reproducer(defect.reproducer) if defect.reproducer.exists() else None
    )
    shown = ((saved, [r for r in saved.results if defect.name in r.causes]) for saved in columns)
    saved, red = next((pair for pair in shown if pair[1]), (None, []))
    if saved is None:
        raise Refusal(
            f"these results do not show {defect.name}: run `rmaguard check --only {defect.name}` first"
        )
    example, mpi, machine = Finding(defect, red).example, saved.mpi, saved.document.get("machine", {})
    versions = [
        f"{mpi.get('name')} {mpi.get('version')}",
        *(f"HDF5 {version}" for version in example.facts.get("hdf5", ())),
    ]
    built = [f"{key}: {', '.join(map(str, parts))}" for key, parts in mpi.get("built_with", {}).items()]
    facts = {"Operating system": "system", "Computer hardware": "hardware"}
    tracker = TRACKERS.get(defect.layer or str(mpi.get("name")))
    blocks = [
        f"<!-- Read it for private names before you post it{f' at {tracker}' if tracker else ''}. -->",
        f"# {defect.title}",
        "## Background information",
        "### Version",
        _block(versions),
        "### How it was installed",
        _block(
            [
                f"library: {mpi.get('library')}",
                *built,
                f"configured with: {mpi.get('configured') or 'not known'}",
            ]
        ),
        "### System",
        _block(
            [
                *(f"{label}: {machine.get(key, 'not known')}" for label, key in facts.items()),
                f"Network: {saved.coverage}",
            ]
        ),
        "## Details of the problem",
        "**Expected:** the program is valid, so it should end well and with the right data.",
        f"**Actual:** {defect.results} Under the configuration `{printable(example.configuration)}`:",
        _block([*(example.evidence[:6] or [example.detail]), *example.output[:30]]),
        f"**Cause, as far as known:** {defect.cause}",
        "### To reproduce",
        *_reproduction(attached),
        "With rmaguard:",
        _block([command_for(saved, example)], "sh"),
        *_fix(attached),
        *(
            ["### Related reports", "\n".join(f"- {link}" for link in defect.upstream)]
            if defect.upstream
            else []
        ),
    ]
    return "\n\n".join(blocks)
