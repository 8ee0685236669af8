"""Writes the files that a command's options ask for."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from rmaguard.catalogue.defects import Catalogue
from rmaguard.reports.junit import as_junit
from rmaguard.reports.page import as_page
from rmaguard.results.result_file import ResultFile, write_document
from rmaguard.system.paths import write_atomically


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
