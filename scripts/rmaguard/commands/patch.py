"""rmaguard patch list, and rmaguard patch validate"""

from __future__ import annotations

import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rmaguard.catalogue.defects import defect_named, load_catalogue
from rmaguard.catalogue.patch_index import all_series
from rmaguard.checking.progress import progress_display
from rmaguard.commands import patch_export, patch_prepare
from rmaguard.commands.patch_options import across_hosts, choice_of, request_of
from rmaguard.patching.judgement import expected_of
from rmaguard.patching.own_patches import messages_of
from rmaguard.patching.patch_files import read_patches
from rmaguard.patching.reports import as_markdown, as_text, how_to_use, method_of
from rmaguard.patching.validation import Validator
from rmaguard.results.result_file import write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.paths import require_writable, write_atomically
from rmaguard.system.terminal import is_terminal, paragraph, show


def _list(_: Namespace) -> int:
    for series in all_series():
        print(series.relative_to(Path.cwd()) if series.is_relative_to(Path.cwd()) else series)
        patches = messages_of(series)
        for patch in patches:
            print(f"  {patch.path.name}")
            needs = [other.name for other in patches if other.name in patch.trailers("Needs")]
            facts = {
                "fixes": patch.defects or ["nothing alone; a later patch needs it"],
                **({"needs": needs} if needs else {}),
                "validated on": patch.trailers("Validated-on"),
                "upstream": patch.trailers("Upstream-fix"),
            }
            for label, values in facts.items():
                print(paragraph(", ".join(values) or "not known", " " * 20, f"      {label + ':':<14}"))
        print()
    return 0


def _validate(options: Namespace) -> int:
    choice = choice_of(options)
    if choice.source is not None and not options.patches:
        raise Refusal("name at least one patch; `rmaguard patch list` shows the project's own")
    require_writable(options.json, options.markdown)
    catalogue, patches = load_catalogue(), read_patches(options.patches)
    request = request_of(options, catalogue)
    fixes = [patch for patch in patches if patch.defects] or patches
    if fixes and all(patch.needs_hosts for patch in fixes):
        request = across_hosts(request, max(patch.needs_hosts for patch in fixes))
    if fixes and all(patch.needs_full for patch in fixes):
        request = replace(request, full=True)
    typed = [name for text in options.expect for name in text.split(",")]
    expected, left_out = (typed, []) if typed else expected_of(patches, request)
    defects = list(dict.fromkeys(defect_named(catalogue, name).name for name in expected))
    for patch in patches:
        if not patch.diff:
            show(
                f"REJECTED\n{paragraph(f'{patch.path} is empty: it holds no unified diff', '  ')}", sys.stdout
            )
            return 1

    output = choice.folder_for(patches)
    display = progress_display(sys.stderr, is_terminal(sys.stderr))
    with deferred_signals(), display as progress, choice.sides(patches, progress.say) as sides:
        validator = Validator(request, catalogue, progress)
        validation = validator.validate(sides, defects, must_fix=bool(defects) or not options.allow_no_fix)
        components = [] if validation.objections else _kept(sides.components(), output / "components")

    subjects, facts = [f"Patch: {patch.subject}" for patch in patches], method_of(sides, request) + left_out
    markdown, result_file = options.markdown or output / "summary.md", options.json or output / "results.json"
    try:
        write_document(result_file, validation.as_document(patches, sides.method))
        write_atomically(markdown, as_markdown(validation, subjects, facts))
    finally:
        show("\n" + as_text(validation, subjects, facts), sys.stdout)
    print(f"\nFor a pull request: {markdown}\nAll results:        {result_file}")
    if components:
        print("\n" + how_to_use(components, sides.after.installation, bool(sides.before.settings)))
    return 1 if validation.objections else 0


def _kept(components: Sequence[Path], folder: Path) -> list[Path]:
    """Copies the components to `folder`. Old copies are replaced by rename, as a job may have them mapped."""
    for component in components:
        folder.mkdir(exist_ok=True)
        Path(shutil.copy(component, folder / ".new")).replace(folder / component.name)
    return [folder / component.name for component in components]


def main(options: Namespace) -> int:
    actions = {
        "list": _list,
        "validate": _validate,
        "prepare": patch_prepare.main,
        "export": patch_export.main,
    }
    return actions[options.action](options)
