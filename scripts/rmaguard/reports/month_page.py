"""The view of a month's jobs as one HTML page, which has no script."""

from __future__ import annotations

import calendar
from collections import Counter

from rmaguard.catalogue.defects import Catalogue
from rmaguard.records.tally import STATES
from rmaguard.reports import month as words
from rmaguard.reports.page import filled


def _bars(month: words.Document) -> dict[str, dict[str, int]]:
    """The jobs by state: for each day of a month, or else for each month."""
    if month["month"]:
        _, length = calendar.monthrange(*map(int, month["month"].split("-")))
        days = (f"{month['month']}-{day:02}" for day in range(1, length + 1))
        return {day: month["days"].get(day, {}) for day in days}
    months: dict[str, Counter[str]] = {}
    for day, states in month["days"].items():
        months.setdefault(day[:7], Counter()).update(states)
    return {name: {state: jobs[state] for state in STATES if jobs[state]} for name, jobs in months.items()}


def as_page(month: words.Document, catalogue: Catalogue) -> str:
    effects = {defect.name: defect.effect for defect in catalogue}
    return filled("month.html", month=month, bars=_bars(month), words=words, effects=effects)
