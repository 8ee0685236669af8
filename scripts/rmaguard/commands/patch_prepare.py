"""rmaguard patch prepare"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue, Defect, defect_named, load_catalogue
from rmaguard.catalogue.reproducers import Reproducer, read_reproducer
from rmaguard.checking.progress import Progress, progress_display
from rmaguard.checking.result_writing import as_result_file
from rmaguard.checking.survey import Request, survey
from rmaguard.commands.patch_options import across_hosts, choice_of, request_of, require_new_folder
from rmaguard.mpi.installation import find_installation
from rmaguard.patching.choice import BuildChoice
from rmaguard.patching.own_patches import first_that_applies, patches_for
from rmaguard.patching.patch_files import Patch, read_patches
from rmaguard.patching.reports import as_markdown, method_of
from rmaguard.patching.reproducing import try_reproducer
from rmaguard.patching.sides import Side
from rmaguard.patching.validation import Validator
from rmaguard.reports.bug_report import Attachments, as_bug_report
from rmaguard.results.result_file import ResultFile, write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.paths import write_atomically
from rmaguard.system.terminal import is_terminal, paragraph, show


@dataclass
class Preparation:
    defect: Defect
    reproducer: Reproducer | None
    request: Request
    catalogue: Catalogue
    progress: Progress
    out: Path
    files: dict[str, str] = field(default_factory=dict)  # what each is
    objections: list[str] = field(default_factory=list)

    def _write(self, name: str, content: str | bytes, purpose: str) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (self.out / name).write_bytes(content)
        else:
            write_atomically(self.out / name, content)
        self.files[name] = purpose

    def _see_it_fail(self, side: Side) -> Attachments:
        """A C file that does not fail here is left out."""
        if self.reproducer is None:
            return Attachments()
        self.progress.say("Building and running the C file")
        trial = try_reproducer(self.reproducer, side)
        if trial.status == 0:
            self.objections.append(f"the C file does not fail on {side.installation.release}")
            return Attachments()
        self._write("reproducer.c", self.reproducer.source, f"needs only mpicc; just now it {trial}")
        return Attachments(self.reproducer, str(trial), trial.output)

    def _report(self, results: ResultFile, attachments: Attachments) -> None:
        report = as_bug_report(self.defect, [results], attachments)
        self._write("report.md", report + "\n", "the text of the issue")

    def _require_red(self, results: ResultFile) -> None:
        if not any(self.defect.name in result.causes for result in results.results):
            mpi = f"{results.mpi.get('name')} {results.mpi.get('version')}"
            raise Refusal(f"{self.defect.name} does not show on {mpi}, so there is nothing to report")

    def without_patch(self, mpi: str | None) -> None:
        installation = find_installation(mpi)
        own = replace(self.request, only=[self.defect.name])
        results = as_result_file(survey(installation, own, self.catalogue, self.progress))
        self._require_red(results)
        self._report(results, self._see_it_fail(Side(installation, self.request.settings)))

    def with_patch(self, choice: BuildChoice, patches: Sequence[Patch]) -> None:
        with choice.sides(patches, self.progress.say) as sides:
            validation = Validator(self.request, self.catalogue, self.progress).validate(
                sides, [self.defect.name]
            )
            self._require_red(validation.before)
            self.objections += validation.objections
            before, after = (
                replace(side, settings={**self.request.settings, **side.settings})
                for side in (sides.before, sides.after)
            )
            attachments = self._see_it_fail(before)
            if (
                attachments.reproducer
                and (trial := try_reproducer(attachments.reproducer, after)).status != 0
            ):
                self.objections.append(f"with the patch, the C file still {trial}")
        for number, patch in enumerate(patches, 1):
            self._write(f"{number:04}-{patch.name or 'fix'}.patch", patch.content, "not signed off")
        subjects = [f"Patch: {patch.subject}" for patch in patches]
        summary = as_markdown(validation, subjects, method_of(sides, self.request))
        self._write("validation.md", summary, "the validation, for the pull request")
        write_document(self.out / "results.json", validation.as_document(patches, sides.method))
        self.files["results.json"] = "every result, without and with the patch"
        fixes = [] if self.objections else [patch.subject for patch in patches]
        self._report(validation.before, replace(attachments, fixes=fixes))


def _patches(options: Namespace, defect: Defect, choice: BuildChoice, progress: Progress) -> Sequence[Patch]:
    if options.no_patch:
        return []
    if options.patch:
        patches = read_patches(options.patch)
        if empty := next((patch for patch in patches if not patch.diff), None):
            raise Refusal(f"{empty.path} is empty: it holds no unified diff")
        return patches
    if not (candidates := patches_for(defect.name)):
        return []
    return first_that_applies(candidates, choice.source_for(candidates[0], progress.say))


def _summary(preparation: Preparation, has_patch: bool) -> str:
    width = max(map(len, preparation.files)) + 4
    lines = [f"In {preparation.out}:"]
    lines += [f"  {name:<{width}}{purpose}" for name, purpose in sorted(preparation.files.items())]
    advice = ["Nothing was sent. Read the files for private names first."]
    if preparation.reproducer is None:
        advice.append("There is no C file, so the report names rmaguard's case. --reproducer FILE adds one.")
    if not has_patch:
        advice.append("There is no patch. --patch FILE adds one.")
    elif not preparation.objections:
        advice.append("To make a patch yours, `git am` it, and run `git commit --amend --reset-author -s`.")
    verdict = ["", "NOT READY", *(paragraph(text, "      ", "  ") for text in preparation.objections)]
    return "\n".join([*lines, "", *map(paragraph, advice), *(verdict if preparation.objections else [])])


def main(options: Namespace) -> int:
    catalogue = load_catalogue()
    defect = defect_named(catalogue, options.defect)
    out = options.out or Path(defect.name)
    require_new_folder(out)
    source = options.reproducer or (defect.reproducer if defect.reproducer.exists() else None)
    reproducer = read_reproducer(source) if source else None
    request = request_of(options, catalogue)
    choice = choice_of(options, default_source="debian")
    if choice.source is None and not options.patch:
        raise Refusal("with --before and --after, name the patch that lies between them with --patch")

    with deferred_signals(), progress_display(sys.stderr, is_terminal(sys.stderr)) as progress:
        patches = _patches(options, defect, choice, progress)
        hosts = [(reproducer and reproducer.hosts) or 0, *(patch.needs_hosts for patch in patches)]
        request = across_hosts(request, max(hosts))
        request = replace(request, full=request.full or any(patch.needs_full for patch in patches))
        preparation = Preparation(defect, reproducer, request, catalogue, progress, out)
        if patches:
            preparation.with_patch(choice, patches)
        else:
            preparation.without_patch(options.mpi)
    show("\n" + _summary(preparation, bool(patches)), sys.stdout)
    return 1 if preparation.objections else 0
