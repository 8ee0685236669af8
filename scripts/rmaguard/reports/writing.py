"""What `check`, `matrix` and `report` share: the files that their options ask for, and their warnings."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rmaguard.catalogue.defects import Catalogue
from rmaguard.reports.junit import as_junit
from rmaguard.reports.page import as_page
from rmaguard.results.acceptance import unmatched_everywhere
from rmaguard.results.result_file import ResultFile, write_document
from rmaguard.system.paths import write_atomically
from rmaguard.system.terminal import paragraph


def write_reports(
    options: Namespace, document: Mapping[str, Any], columns: Sequence[ResultFile], catalogue: Catalogue
) -> None:
    """Writes the JSON, JUnit and HTML files. JSON is first, since `report` can make the others from it."""
    if options.json:
        write_document(options.json, document)
    if options.junit:
        write_atomically(options.junit, as_junit(columns, options.fail_on, catalogue))
    if options.html:
        write_atomically(options.html, as_page(columns, catalogue))


def verbose_command(files: Sequence[Path], defects: Sequence[str] | None) -> str:
    """The command that shows every finding of these result files, or of the last check."""
    paths = (f"./{file}" if str(file).startswith("-") else str(file) for file in files)
    return shlex.join(["rmaguard", "report", "--verbose", *paths, *(f"--defects={d}" for d in defects or ())])


def warn_of_unmatched(columns: Sequence[ResultFile]) -> None:
    for sentence in unmatched_everywhere(columns):
        print(paragraph(f"rmaguard: warning: {sentence}", "  ", ""), file=sys.stderr)
