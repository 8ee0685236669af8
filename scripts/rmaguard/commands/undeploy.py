"""rmaguard undeploy"""

from __future__ import annotations

import os
import shutil
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rmaguard.deployment.prefix import Prefix
from rmaguard.deployment.record_folder import remove_records
from rmaguard.records.reading import Records
from rmaguard.reports.triage import count
from rmaguard.system.steps import locked
from rmaguard.system.terminal import paragraph

DAYS_OF_A_JOB = 14


def _doubt_in(folder: Path) -> str:
    """Why a job may still be running. On a shared file system it could die when its library goes."""
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - DAYS_OF_A_JOB * 86400))
    jobs = unreadable = 0
    for month in {since[:7], time.strftime("%Y-%m", time.gmtime())} if folder.is_dir() else ():
        records = Records([folder], month)
        jobs += sum(record["status"] is None and record["time"] >= since for record in records)
        unreadable += records.left_out.unreadable_files
    if jobs:
        return f"{count(jobs, 'job')} of the last {DAYS_OF_A_JOB} days may still be running"
    return "you may not read every record, so some job may still be running" if unreadable else ""


def main(options: Namespace) -> int:
    prefix = Prefix(options.prefix)
    records = Path(prefix.read().records)
    with locked(prefix.path / "deployment", print):
        if prefix.modules.exists():
            shutil.rmtree(prefix.modules)
        if doubt := "" if options.force else _doubt_in(records):
            print(paragraph(f"Only the modules are gone, since {doubt}. Repeat this later, or use --force."))
            return 1
        for folder in filter(Path.exists, (prefix.guards, prefix.commands, prefix.bin)):
            shutil.rmtree(folder)
        if options.with_records:
            remove_records(records)
        for path in (prefix.policy, prefix.manifest, prefix.path / "deployment.lock"):
            path.unlink(missing_ok=True)
    for folder in (records, prefix.path):
        with suppress(OSError):
            os.rmdir(folder)
    print(f"The deployment is gone.{f' Its records stay in {records}.' * records.exists()}")
    return 0
