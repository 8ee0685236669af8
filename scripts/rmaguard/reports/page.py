"""The report as one self-contained HTML page, with a few example results for each cell."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rmaguard.catalogue.defects import Catalogue
from rmaguard.reports import own_fault, triage
from rmaguard.reports.grid import rows_of
from rmaguard.results.acceptance import unmatched_everywhere
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import printable

EXAMPLES = 2
MOST_OUTPUT_LINES = 30
MOST_ROWS = 400
MOST_HARMED = 10
MOST_LEFT = 50
SIGNS = {"fail": "✗", "hazard": "!", "accepted": "a", "broken": "?", "pass": "✓", "untested": "·"}


def command_for(saved: ResultFile, result: Result) -> str:
    words = ["rmaguard", "check", "--mpi", str(saved.mpi.get("wrapper", "mpicc"))]
    words += ["--only", f"^{re.escape(result.case)}$", "--configuration", result.configuration]
    return shlex.join([*words, *saved.document.get("options", [])])


def modulefile_command(saved: ResultFile) -> str:
    return shlex.join(["rmaguard", "env", "--mpi", str(saved.mpi.get("wrapper", "mpicc")), "--format", "lua"])


def jinja() -> Any:
    try:
        import jinja2
    except ImportError:
        raise Refusal("--html needs the Python package Jinja2") from None
    return jinja2


def filled(template: str, **values: object) -> str:
    templates = jinja().Environment(
        loader=jinja().FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,  # Markup is a str too.
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return str(templates.get_template(template).render(**values))


def as_page(columns: Sequence[ResultFile], catalogue: Catalogue) -> str:
    rows = rows_of(columns, catalogue)
    return filled(
        "page.html",
        columns=columns,
        rows=rows[:MOST_ROWS],
        rows_left_out=max(len(rows) - MOST_ROWS, 0),
        triages=[triage.triage(saved, catalogue) for saved in columns],
        triage=triage,
        modulefile_command=modulefile_command,
        unmatched=unmatched_everywhere(columns),
        most_left=MOST_LEFT,
        signs=SIGNS,
        own_fault=own_fault,
        most_harmed=MOST_HARMED,
        examples=EXAMPLES,
        most_output_lines=MOST_OUTPUT_LINES,
        command_for=command_for,
        tallies=[Counter(result.verdict for result in saved.results).most_common() for saved in columns],
    )
