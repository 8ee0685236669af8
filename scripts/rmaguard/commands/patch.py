"""rmaguard patch list, and rmaguard patch validate"""

from __future__ import annotations

import re
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from rmaguard.catalogue.defects import defect_named, load_catalogue
from rmaguard.checking.plan import name_filter
from rmaguard.checking.progress import progress_display
from rmaguard.checking.survey import Request
from rmaguard.checking.user_settings import parse_settings
from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import Installation, find_installation
from rmaguard.patching.applying import apply_to_copies, paths_in
from rmaguard.patching.component_build import build_components
from rmaguard.patching.patch_files import Patch, read_patches
from rmaguard.patching.reports import as_markdown, as_text, how_to_use
from rmaguard.patching.sides import Side, Sides
from rmaguard.patching.sources import find_source
from rmaguard.patching.validation import Validator
from rmaguard.patching.whole_build import whole_build
from rmaguard.results.result_file import write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.memo import digest
from rmaguard.system.paths import SOURCE_ROOT, cache_root, require_writable, write_atomically
from rmaguard.system.steps import locked
from rmaguard.system.terminal import Announce, is_terminal, paragraph, show

PATCHES = SOURCE_ROOT / "patches"


def _list() -> int:
    for series in sorted({path.parent for path in PATCHES.rglob("*.patch")}):
        print(series.relative_to(Path.cwd()) if series.is_relative_to(Path.cwd()) else series)
        for path in sorted(series.glob("*.patch")):
            patch = Patch(path, path.name, path.read_text("utf-8"), b"")  # The trailers need no git.
            print(f"  {path.name}")
            facts = {
                "fixes": patch.defects,
                **({"needs": needs} if (needs := patch.trailers("Needs")) else {}),
                "validated on": patch.trailers("Validated-on"),
                "upstream": patch.trailers("Upstream-fix"),
            }
            for label, values in facts.items():
                print(paragraph(", ".join(values) or "not known", " " * 20, f"      {label + ':':<14}"))
        print()
    return 0


def _installed(choice: str | None, family: str | None) -> Installation | None:
    """The MPI that the user named, or else one of this family on PATH."""
    if choice is not None:
        return find_installation(choice)
    for wrapper in (None, *([f"mpicc.{family}"] if family else [])):
        with suppress(Refusal):
            found = find_installation(wrapper)
            if family in (None, found.release.family):
                return found
    return None


def _debian_package(patches: Sequence[Patch], choice: str | None) -> str:
    paths = [path for patch in patches for path in (*paths_in(patch), *paths_in(patch, "-p0"))]
    for family in FAMILIES.values():
        if any(re.search(family.source_build.paths, path) for path in paths):
            return family.key
    installed = _installed(choice, None)
    return installed.release.families[-1] if installed else "openmpi"


def _configure_arguments(typed: Sequence[str]) -> list[str]:
    try:
        return [word for text in typed for word in shlex.split(text)]
    except ValueError as problem:
        raise Refusal(f"--configure cannot be split into words: {problem}") from None


@contextmanager
def _sides(options: Namespace, patches: Sequence[Patch], output: Path, announce: Announce) -> Iterator[Sides]:
    if options.before is not None:
        before, after = find_installation(options.before), find_installation(options.after)
        yield Sides(
            Side(before), Side(after), f"two existing builds, of {before.release} and {after.release}"
        )
        return
    own_arguments = _configure_arguments(options.configure)
    source = find_source(options.source, _debian_package(patches, options.mpi), announce)
    touched = apply_to_copies(patches, source.tree, output / "patched")
    installed = _installed(options.mpi, source.release.family)
    sides = None
    if installed and not (options.whole or own_arguments):
        sides = build_components(source, installed, output / "patched", touched, output, announce)
    if sides:
        yield replace(sides, method=f"{source.origin}: {sides.method}")
        return
    parts = installed.family.describe(installed.wrapper) if installed else {}
    arguments = [
        *FAMILIES[source.release.family].source_build.configure_arguments(source.release, parts),
        *own_arguments,
    ]
    with whole_build(source, arguments, output / "patched", touched, output, announce) as sides:
        yield replace(sides, method=f"{source.origin}: {sides.method}")


def _refuse_odd_options(options: Namespace) -> None:
    if (options.before is None) != (options.after is None):
        raise Refusal("--before and --after go together")
    if (options.before is None) == (options.source is None):
        raise Refusal("give either --source X, or --before PREFIX and --after PREFIX")
    if options.source is None and (options.configure or options.whole):
        raise Refusal("--configure and --whole are for a build from --source")
    if options.source is not None and not options.patches:
        raise Refusal("name at least one patch; `rmaguard patch list` shows the project's own")
    require_writable(options.json, options.markdown)


def _validate(options: Namespace) -> int:
    _refuse_odd_options(options)
    catalogue, patches = load_catalogue(), read_patches(options.patches)
    typed = [name for text in options.expect for name in text.split(",")]
    typed = typed or [name for patch in patches for name in patch.defects]
    defects = list(dict.fromkeys(defect_named(catalogue, name).name for name in typed))
    only = [options.only] if options.only else []
    name_filter(only, catalogue)
    request = Request(only, None, options.full, parse_settings(options.env), options.jobs, guarded=False)
    for patch in patches:
        if not patch.diff:
            show(
                f"REJECTED\n{paragraph(f'{patch.path} is empty: it holds no unified diff', '  ')}", sys.stdout
            )
            return 1

    builds = (options.source, options.before, options.after, options.configure, options.whole, options.mpi)
    output = cache_root() / "validations" / digest([patch.diff for patch in patches], builds)
    display = progress_display(sys.stderr, is_terminal(sys.stderr))
    with deferred_signals(), display as progress, locked(output, progress.say):
        for stale in ("patched", "build"):
            shutil.rmtree(output / stale, ignore_errors=True)
        (output / "build").mkdir(parents=True)
        with _sides(options, patches, output, progress.say) as sides:
            validation = Validator(request, catalogue, progress).validate(sides, defects)
            components = [] if validation.objections else _kept(sides.components, output / "components")

    subjects = [f"Patch: {patch.subject}" for patch in patches]
    scope = f"those that match {options.only}, and the defect's own" if only else "the whole suite"
    facts = [f"Source: {sides.method}", f"Cases: {scope}, unguarded{', with --full' * options.full}"]
    markdown, result_file = options.markdown or output / "summary.md", options.json or output / "results.json"
    try:
        fields = {**validation.as_fields(), "patches": [str(p.path) for p in patches], "method": sides.method}
        write_document(result_file, {**validation.after.document, "validation": fields})
        write_atomically(markdown, as_markdown(validation, subjects, facts))
    finally:
        show("\n" + as_text(validation, subjects, facts), sys.stdout)
    print(f"\nFor a pull request: {markdown}\nAll results:        {result_file}")
    if components:
        print("\n" + how_to_use(components, sides.after.installation, bool(sides.after.settings)))
    return 1 if validation.objections else 0


def _kept(components: Sequence[Path], folder: Path) -> list[Path]:
    """Copies the components to `folder`. Old copies are replaced by rename, as a job may have them mapped."""
    for component in components:
        folder.mkdir(exist_ok=True)
        Path(shutil.copy(component, folder / ".new")).replace(folder / component.name)
    return [folder / component.name for component in components]


def main(options: Namespace) -> int:
    return _list() if options.action == "list" else _validate(options)
