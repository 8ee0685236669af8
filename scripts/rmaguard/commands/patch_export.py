"""rmaguard patch export"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue, load_catalogue
from rmaguard.checking.progress import progress_display
from rmaguard.commands.patch_options import choice_of, request_of, require_new_folder
from rmaguard.patching.recipes import RECIPES
from rmaguard.patching.reports import as_markdown
from rmaguard.patching.selection import PatchList, select
from rmaguard.patching.sources import Source
from rmaguard.patching.validation import Validation
from rmaguard.patching.weeding import Weeding
from rmaguard.reports.triage import count
from rmaguard.results.result_file import write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.paths import write_atomically
from rmaguard.system.terminal import is_terminal, paragraph, show

EFFECTS = {"suspect": "may give wrong results", "stopped": "stop the job", "safe": "leave its results right"}
FOR_VALIDATION = ("configure", "whole", "simulate_hosts", "only", "env", "full", "jobs")


def _listed(words: str, names: Iterable[str]) -> list[str]:
    text = ", ".join(sorted(names))
    return [paragraph(f"{words}: {text}", "      ", "  ")] if text else []


def _proof(selection: PatchList, validation: Validation | None) -> list[str]:
    if validation is None:
        return [
            paragraph("They apply. --validate also builds them, and runs the cases without and with them.")
        ]
    fixed = {target.defect for target in validation.targets if target.is_fixed}
    own = {defect for patch in selection.patches for defect in patch.defects} & selection.ended
    return [
        paragraph(
            f"They build, nothing regressed, and {count(len(fixed), 'defect')} went from red to green."
        ),
        *_listed("Not red before in this run, so not proven", own - fixed),
    ]


def _summary(source: Source, selection: PatchList, catalogue: Catalogue, proof: list[str]) -> str:
    number = len(selection.patches)
    lines = [
        paragraph(f"{source.release}, from {source.origin}: {number or 'no'} patch{'es' * (number != 1)}")
    ]
    lines += proof if number else []
    reasons = defaultdict(list)
    for name, reason in selection.left_out.items():
        reasons[reason].append(name)
    lines += ["", "Patches that are left out"] if reasons else []
    lines += [line for reason, names in reasons.items() for line in _listed(f"Since {reason}", names)]
    staying = [d for d in catalogue if d.affects(source.release) and d.name not in selection.ended]
    lines += ["", "Defects that stay (`rmaguard explain NAME` has each one's cures)"] if staying else []
    for effect, words in EFFECTS.items():
        lines += _listed(f"They {words}", (defect.name for defect in staying if defect.effect == effect))
    return "\n".join(lines)


def _write(out: Path, source: Source, selection: PatchList, validation: Validation | None) -> dict[str, str]:
    """Returns what each file is for."""
    patches = selection.patches
    out.mkdir(parents=True, exist_ok=True)
    for patch in patches:
        (out / patch.path.name).write_bytes(patch.content)
    files = {"rmaguard-*.patch": "in the order of their names, each for `patch -p1`"}
    for name, (purpose, recipe) in RECIPES.items():
        write_atomically(out / name, recipe(patches, source.release))
        files[name] = purpose
    if validation:
        subjects = [f"Patch: {patch.subject}" for patch in patches]
        write_atomically(
            out / "validation.md", as_markdown(validation, subjects, [f"Source: {source.origin}"])
        )
        write_document(out / "results.json", validation.as_document(patches, source.origin))
        files["validation.md"] = "what changed, and the lines that the cases executed"
        files["results.json"] = "every result, without and with the patches"
    return files


def main(options: Namespace) -> int:
    if unused := [name for name in FOR_VALIDATION if getattr(options, name) and not options.validate]:
        raise Refusal(f"--{unused[0].replace('_', '-')} is for --validate")
    require_new_folder(options.out)
    catalogue, choice = load_catalogue(), choice_of(options)
    request = request_of(options, catalogue)
    with deferred_signals(), progress_display(sys.stderr, is_terminal(sys.stderr)) as progress:
        source = choice.source_for([], progress.say)
        if options.validate:
            selection, validation = Weeding(source, choice, request, catalogue, progress).run()
        else:
            selection, validation = select(source, catalogue, {}, {}), None
    summary = _summary(source, selection, catalogue, _proof(selection, validation))
    if not selection.patches:
        show(summary, sys.stdout)
        return 1
    files = {**_write(options.out, source, selection, validation), "summary.txt": "this summary"}
    write_atomically(options.out / "summary.txt", summary + "\n")
    listing = (paragraph(purpose, " " * 22, f"  {name:<20}") for name, purpose in files.items())
    advice = "Once it is installed, run `rmaguard check --full`. `run` then applies only what it still needs."
    show("\n".join([summary, "", f"In {options.out}:", *listing, "", paragraph(advice)]), sys.stdout)
    return 0
