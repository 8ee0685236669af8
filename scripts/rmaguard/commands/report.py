"""rmaguard report"""

from __future__ import annotations

import sys
from argparse import Namespace

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.reports.brief import as_brief
from rmaguard.reports.grid import as_markdown_table, as_table
from rmaguard.reports.summary import summarize
from rmaguard.reports.writing import verbose_command, warn_of_unmatched, write_reports
from rmaguard.results.result_file import last_result_file, matrix_document, read_installations
from rmaguard.system.paths import require_writable
from rmaguard.system.terminal import paragraph, show


def main(options: Namespace) -> int:
    require_writable(options.json, options.junit, options.html)
    catalogue = load_catalogue()
    columns = [saved for path in options.files or [last_result_file()] for saved in read_installations(path)]
    is_one = len(columns) == 1 and not columns[0].error
    write_reports(options, columns[0].document if is_one else matrix_document(columns), columns, catalogue)
    if options.markdown:
        print(as_markdown_table(columns, catalogue))
    elif options.verbose:
        details = (
            paragraph(f"BROKEN {c.name}: {c.error}") if c.error else summarize(c, catalogue) for c in columns
        )
        show("\n\n\n".join(details), sys.stdout)
    else:
        command = verbose_command(options.files, options.defects)
        show(
            as_brief(columns[0], catalogue, command) if is_one else as_table(columns, catalogue, command),
            sys.stdout,
        )
    warn_of_unmatched(columns)
    return 0
