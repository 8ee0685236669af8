"""rmaguard explain"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence

from rmaguard.catalogue.defects import EFFECTS, Catalogue, Defect, defect_named, load_catalogue, name_among
from rmaguard.catalogue.log_reading import Log, NotText
from rmaguard.catalogue.log_search import MessageSearch, Sighting
from rmaguard.catalogue.mends import Mend, load_mends
from rmaguard.guard.exposures import LoggedCounts
from rmaguard.mpi.release import PARENTS
from rmaguard.reports.exposed_jobs import exposed_jobs
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import paragraph

ANSWERS = {
    "suspect": "They may be. Do not trust this run.",
    "stopped": "The job was stopped, so they may be incomplete. Nothing here points to wrong numbers.",
    "safe": "Not because of these messages. They are harmless to your data.",
}
ANSWERS_FOR_JOBS = {
    "suspect": "They may be: some jobs made calls that their MPI gets wrong.",
    "stopped": "Not from these, but some jobs made calls that can make their MPI hang, crash or fail.",
    "safe": "Not from these: the defects that the jobs met leave their data alone.",
}
UNDECIDED = "That depends on the cause of a message below. Rule out those that are marked as harmful."
NOTHING = (
    "This log cannot tell: nothing in it matches a known defect. Some defects corrupt data without a word, "
    "and `rmaguard check` tests an MPI for those."
)
LOGS_SHOWN = 5

# The sightings of one finding, by the name of their log. The name is empty if there is only one log.
Seen = Mapping[str, Sighting]


def _field(label: str, text: str) -> str:
    return paragraph(text, " " * 11, f"  {label:<9}")


def _places(seen: Seen) -> list[str]:
    lines = []
    for log, found in list(seen.items())[:LOGS_SHOWN]:
        more = f" (and {found.count - 1} more)" if found.count > 1 else ""
        lines.append(
            _field("Seen", f"{log and f'{log}, '}line {found.line_number}{more}: {found.line[:300]}")
        )
    if others := list(seen)[LOGS_SHOWN:]:
        lines.append(_field("Also in", ", ".join(others)))
    return lines


def _notes(seen: Seen) -> list[str]:
    remarks = dict.fromkeys(found.message.remark for found in seen.values())
    return [_field("Note", remark) for remark in remarks if remark]


def describe(defect: Defect, seen: Seen) -> str:
    lines = [paragraph(f"{defect.name}: {defect.title}", "  ", ""), *_places(seen)]
    lines += [_field("Results", defect.results), _field("Cause", defect.cause)]
    lines += [_field("Fault of", f"{defect.layer}, not the MPI")] if defect.layer else []
    lines += _notes(seen)
    for cure in defect.cures:
        mends = f"({', '.join(cure.mends)})" if cure.mends else ""
        remark = cure.text if cure.kind in ("setting", "mend") else ""
        risk = f"Risk: {cure.risk}" if cure.risk else ""
        lines.append(_field("Cure", "  ".join(filter(None, (cure.instruction, mends, remark, risk)))))
    lines += [_field("Fixed by", defect.fixed_by)] if defect.fixed_by else []
    lines += [_field("Upstream", link) for link in defect.upstream]
    lines += [_field("Test it", f"rmaguard check --only {defect.name}")] if defect.signatures else []
    return "\n".join(lines)


def _describe_causes(seen: Seen, defects: Mapping[str, Defect]) -> str:
    lines = ["One message, several causes. `rmaguard explain NAME` has the cures for each.", *_places(seen)]
    for name, condition in next(iter(seen.values())).causes.items():
        harm = " Harmful: your results may then be wrong." if defects[name].effect == "suspect" else ""
        lines += [_field("If", f"{condition}:"), _field("", f"{name}: {defects[name].title}.{harm}")]
    return "\n".join([*lines, _field("Else", "the cause is not in the catalogue."), *_notes(seen)])


def _describe_mend(mend: Mend, catalogue: Catalogue) -> str:
    if mend.is_opt_in:
        use = (
            f"It is opt-in, and off until you name it: RMAGUARD_ENABLE={mend.name} rmaguard run -- mpirun ..."
        )
    else:
        use = f"`rmaguard run` applies it where it is needed. RMAGUARD_DISABLE={mend.name} switches it off."
    lines = [
        f"{mend.name}: a mend for {mend.family or 'any MPI'}",
        _field("Does", mend.summary),
        _field("Use", use),
    ]
    for defect in catalogue:
        is_for_family = (
            not mend.family
            or not defect.spans
            or mend.family in {PARENTS.get(s.family, s.family) for s in defect.spans}
        )
        if is_for_family and (cures := [cure for cure in defect.cures if mend.name in cure.mends]):
            risk = f" Risk: {cures[0].risk}" if cures[0].risk else ""
            lines.append(_field("Cures", f"{defect.name}: {defect.title}.{risk}"))
    return "\n".join(lines)


def _explain_name(typed: str, catalogue: Catalogue) -> str:
    names = [defect.name for defect in catalogue] + [mend.name for mend in load_mends()]
    name = name_among(names, typed, "defect or mend")
    texts = [describe(defect, {}) for defect in catalogue if defect.name == name]
    return "\n\n".join(
        texts + [_describe_mend(mend, catalogue) for mend in load_mends() if mend.name == name]
    )


def _read_log(name: str, search: MessageSearch, counts: LoggedCounts) -> bool:
    """Feeds both readers in one pass over the log, and returns whether the log was whole."""
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as stream:
            for block in (log := Log(stream)):
                search.feed(block)
                counts.feed(block)
    except (OSError, NotText) as problem:
        raise Refusal(f"cannot read {name}: {getattr(problem, 'strerror', None) or problem}") from None
    return not log.is_cut


def _explain_logs(names: Sequence[str], catalogue: Catalogue) -> int:
    defects = {defect.name: defect for defect in catalogue}
    findings: dict[tuple[str, str], dict[str, Sighting]] = {}
    cuts, counts = [], LoggedCounts()
    for name in names:
        if not _read_log(name, search := MessageSearch(catalogue), counts):
            cuts.append(f"{name} is cut off or damaged. The answer covers only the part before that.")
        for found in search.finish():
            seen = findings.setdefault((found.defect.name, found.message.only_if), {})
            seen[name if len(names) > 1 else ""] = found

    sections = []  # each with its worst effect, and whether that is only one of several possibilities
    for (name, only_if), seen in findings.items():
        effects = [EFFECTS.index(defects[cause].effect) for cause in next(iter(seen.values())).causes]
        text = _describe_causes(seen, defects) if only_if else describe(defects[name], seen)
        sections.append((min(effects), bool(only_if), text))
    if exposed := exposed_jobs(counts, catalogue):
        sections.append((EFFECTS.index(exposed[0]), False, exposed[1]))
    sections.sort(key=lambda section: section[:2])
    answer = NOTHING
    if sections:
        effect, is_open = EFFECTS[sections[0][0]], sections[0][1]
        answer = UNDECIDED if is_open and effect == "suspect" else ANSWERS[effect]
        answer = ANSWERS_FOR_JOBS[effect] if exposed and sections[0][2] == exposed[1] else answer
    opening = map(paragraph, (f"Are my results wrong? {answer}", *cuts))
    print("\n\n".join([*opening, *(text for _, _, text in sections)]))
    return 2 if cuts else 0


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
        return _explain_logs(list(dict.fromkeys(options.log)), catalogue)
    elif options.defect is not None:
        print(_explain_name(options.defect, catalogue))
    else:
        width = max(len(defect.name) for defect in catalogue) + 2
        for defect in catalogue:
            print(paragraph(defect.title, " " * width, defect.name.ljust(width)))
        print("\n" + paragraph(f"The mends: {', '.join(sorted({mend.name for mend in load_mends()}))}"))
    return 0
