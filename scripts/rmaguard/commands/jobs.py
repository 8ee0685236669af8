"""rmaguard jobs"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from argparse import Namespace
from pathlib import Path

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.deployment.prefix import Prefix
from rmaguard.records.reading import Records
from rmaguard.records.tally import Tally
from rmaguard.reports.month import as_document, as_text
from rmaguard.reports.month_page import as_page
from rmaguard.reports.page import jinja
from rmaguard.results.result_file import write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import require_writable, write_atomically


def _month(typed: str | None) -> str:
    """Empty for all."""
    year, month = time.gmtime()[:2]
    if typed == "last":
        year, month = (year, month - 1) if month > 1 else (year - 1, 12)
    elif typed is not None and typed != "all":
        if not (found := re.fullmatch(r"([1-9][0-9]{3})[-/](0?[1-9]|1[0-2])", typed)):
            raise Refusal(f"--month is {typed!r}, but must be as in 2027-01, or `last`, or `all`")
        year, month = map(int, found.groups())
    return "" if typed == "all" else f"{year}-{month:02}"


def _places(typed: list[Path]) -> list[Path]:
    """A prefix stands for its folder of records."""
    if not typed and (records := os.environ.get("RMAGUARD_RECORDS")):
        return [Path(records)]
    if not typed and (site := os.environ.get("RMAGUARD_SITE")):
        typed = [Prefix.around(Path(site)).path]
    if not typed:
        raise Refusal("jobs needs the prefix of a deployment, or a folder or files of records")
    return [Path(Prefix(path).read().records) if Prefix(path).exists() else path for path in typed]


def main(options: Namespace) -> int:
    month = _month(options.month)
    records = Records(_places(options.places), month)
    if options.list:
        if options.json or options.html:
            raise Refusal("--list prints the records themselves, so it goes with neither --json nor --html")
        sys.stdout.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
        return 0
    require_writable(options.json, options.html)
    if options.html:
        jinja()
    catalogue = load_catalogue()
    tally = Tally(records, {defect.name: defect.effect for defect in catalogue})
    document = as_document(tally, month, records.left_out, catalogue)
    if options.json:
        write_document(options.json, document)
    if options.html:
        write_atomically(options.html, as_page(document, catalogue))
    print(as_text(document))
    return 0
