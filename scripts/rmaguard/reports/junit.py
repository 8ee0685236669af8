"""JUnit XML, as Jenkins and GitLab read it: a failure there is what gives exit status 1 here."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rmaguard.catalogue.defects import Catalogue
from rmaguard.results.exit_status import counts_against
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import printable

COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def _add_case(suite: Element, result: Result, fail_on: str, catalogue: Catalogue) -> None:
    topic, _, name = result.case.partition(".")
    name = f"{name} [{result.configuration}{', guarded' if result.guarded else ''}]"
    # Jenkins splits a class name at its last dot.
    classname = f"{suite.get('name', '').replace('.', '_')}.{topic.replace('/', '.')}"
    case = SubElement(suite, "testcase", classname=printable(classname), name=printable(name), time="0")
    if result.verdict == "pass":
        return
    message = f"{result.defect}: {result.detail}" if result.defect else result.detail
    if result.harmed:
        message = f"rmaguard's own fault, worse guarded than unguarded: {message}"
    counts = counts_against(result, fail_on, catalogue)
    if counts or result.verdict == "broken":
        tag = "failure" if counts else "error"
        outcome = SubElement(case, tag, message=printable(message), type=result.symptom or result.verdict)
        outcome.text = "\n".join(map(printable, result.evidence))
        SubElement(case, "system-out").text = "\n".join(map(printable, result.output))
    else:
        why = (
            f"accepted ({result.accepted})"
            if result.accepted
            else "forgiven"
            if result.is_red
            else "unsupported"
        )
        SubElement(case, "skipped", message=printable(f"{why}: {message}"))


def as_junit(columns: Sequence[ResultFile], fail_on: str, catalogue: Catalogue) -> str:
    root = Element("testsuites", name="rmaguard")
    for saved in columns:
        suite = SubElement(root, "testsuite", name=printable(saved.name), time="0")
        trouble = saved.error or ("" if saved.is_complete else "the check was stopped before its end")
        whole = [Result("rmaguard.check", "default", False, "broken", detail=trouble)] if trouble else []
        for result in (*saved.harmed, *whole, *(r for r in saved.results if not r.harmed)):
            _add_case(suite, result, fail_on, catalogue)
        suite.attrib.update({name: str(len(list(suite.iter(tag)))) for name, tag in COUNTED.items()})
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
