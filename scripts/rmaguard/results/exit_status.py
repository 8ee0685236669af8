"""Which results count as failures, and the exit status that follows from them."""

from __future__ import annotations

from collections.abc import Sequence

from rmaguard.catalogue.defects import Catalogue
from rmaguard.results.result import Result

FAIL_ON = ("any", "new", "none")


BISECT_SKIP = 125


def counts_against(result: Result, fail_on: str, catalogue: Catalogue) -> bool:
    if result.harmed:
        return fail_on != "none"
    if not result.is_red or result.accepted or fail_on == "none":
        return False
    if fail_on == "any" or result.defect is None:
        return True
    is_mended = any(defect.name == result.defect and defect.is_mended for defect in catalogue)
    return result.guarded and is_mended and not result.was_told


def exit_status(results: Sequence[Result], fail_on: str, catalogue: Catalogue) -> int:
    if any(counts_against(result, fail_on, catalogue) for result in results):
        return 1
    return 2 if any(result.verdict == "broken" for result in results) else 0


def bisect_status(defect: str, results: Sequence[Result]) -> int:
    """1 if the defect shows, 0 if its cases pass, else 125. An unknown failure may be the defect: 125."""
    if any(defect in result.causes for result in results):
        return 1
    passed = any(result.verdict == "pass" for result in results)
    return 0 if passed and not any(result.is_unexplained for result in results) else BISECT_SKIP
