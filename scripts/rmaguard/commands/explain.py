"""rmaguard explain"""

from __future__ import annotations

import sys
import zlib
from argparse import Namespace
from collections.abc import Sequence

from rmaguard.catalogue.defects import Catalogue, Defect, defect_named, load_catalogue
from rmaguard.catalogue.log_search import Sighting, scan
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import paragraph

ANSWERS = {
    "suspect": "They may be. Do not trust this run.",
    "stopped": "The job was stopped, so they may be incomplete. Nothing here points to wrong numbers.",
    "safe": "Not because of these messages. They are harmless to your data.",
}


def _field(label: str, text: str) -> str:
    return paragraph(text, " " * 11, f"  {label:<9}")


def describe(defect: Defect, sighting: Sighting | None = None) -> str:
    lines = [paragraph(f"{defect.name}: {defect.title}", "  ", "")]
    if sighting:
        more = f" (and {sighting.count - 1} more)" if sighting.count > 1 else ""
        lines.append(_field("Seen", f"line {sighting.line_number}{more}: {sighting.line[:300]}"))
    lines += [_field("Results", defect.results), _field("Cause", defect.cause)]
    lines += [_field("Fault of", f"{defect.layer}, not the MPI")] if defect.layer else []
    lines += [_field("Note", sighting.remark)] if sighting and sighting.remark else []
    for cure in defect.cures:
        mends = f"({', '.join(cure.mends)})" if cure.mends else ""
        remark = cure.text if cure.kind in ("setting", "mend") else ""
        risk = f"Risk: {cure.risk}" if cure.risk else ""
        lines.append(_field("Cure", "  ".join(filter(None, (cure.instruction, mends, remark, risk)))))
    lines += [_field("Fixed in", defect.fixed_in)] if defect.fixed_in else []
    lines += [_field("Upstream", link) for link in defect.upstream]
    lines += [_field("Test it", f"rmaguard check --only {defect.name}")] if defect.signatures else []
    return "\n".join(lines)


def _read_log(name: str, catalogue: Catalogue) -> Sequence[Sighting]:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as stream:
            return scan(stream, catalogue)
    except (OSError, EOFError, zlib.error) as problem:
        raise Refusal(f"cannot read {name}: {getattr(problem, 'strerror', None) or problem}") from None


def _explain_log(name: str, catalogue: Catalogue) -> str:
    sightings = _read_log(name, catalogue)
    if not sightings:
        return paragraph(
            "Are my results wrong? This log cannot tell: nothing in it matches a known defect. Some defects "
            "corrupt data without a word, and `rmaguard check` tests an MPI for those."
        )
    answer = paragraph(f"Are my results wrong? {ANSWERS[sightings[0].defect.effect]}")
    return "\n\n".join([answer, *(describe(sighting.defect, sighting) for sighting in sightings)])


def _bug_report(options: Namespace, catalogue: Catalogue) -> str:
    from rmaguard.reports.bug_report import as_bug_report
    from rmaguard.results.result_file import last_result_file, read_installations

    if options.defect is None:
        raise Refusal("--bug-report needs the name of a defect")
    defect = defect_named(catalogue, options.defect)
    return as_bug_report(defect, read_installations(options.results or last_result_file()))


def main(options: Namespace) -> int:
    catalogue = load_catalogue()
    if options.bug_report:
        print(_bug_report(options, catalogue))
    elif options.log is not None:
        print(_explain_log(options.log, catalogue))
    elif options.defect is not None:
        print(describe(defect_named(catalogue, options.defect)))
    else:
        width = max(len(defect.name) for defect in catalogue) + 2
        for defect in catalogue:
            print(paragraph(defect.title, " " * width, defect.name.ljust(width)))
    return 0
