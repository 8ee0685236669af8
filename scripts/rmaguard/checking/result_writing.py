"""Turns a finished check into a result file."""

from __future__ import annotations

import json
import os
import re
import time
from pathlib import Path
from typing import Any

from rmaguard.checking.survey import Survey
from rmaguard.results.findings import Finding
from rmaguard.results.result_file import RESULT_FORMAT, ResultFile, from_document, mpi_fields, result_fields
from rmaguard.system.paths import text_or_nothing


def _finding(finding: Finding) -> dict[str, Any]:
    example = finding.example
    return {
        **{name: getattr(example, name) for name in ("defect", "verdict", "symptom", "detail", "case")},
        "configurations": list(dict.fromkeys(result.configuration for result in finding.results)),
        "cures": [
            {
                "kind": trial.cure.kind,
                "instruction": trial.cure.instruction,
                "settings": dict(trial.cure.settings),
                "automatic": trial.cure.automatic,
                "risk": trial.cure.risk or None,
                "verified": not trial.objection,
                "objection": trial.objection or None,
            }
            for trial in finding.trials or ()
        ],
    }


def _machine() -> dict[str, str]:
    system = re.findall(r'(?m)^PRETTY_NAME="?([^"\n]*)', text_or_nothing(Path("/etc/os-release")))
    processor = re.findall(r"(?m)^model name\s*: (.*)", text_or_nothing(Path("/proc/cpuinfo")))
    return {
        "system": ", ".join([*system, f"Linux {os.uname().release}"]),
        "hardware": ", ".join([os.uname().machine, *processor[:1], f"{os.cpu_count()} cores"]),
    }


def _document(survey: Survey) -> dict[str, Any]:
    installation = survey.installation
    return {
        "format": RESULT_FORMAT,
        "mpi": {
            **mpi_fields(installation),
            "library": survey.probes[0].library,
            "built_with": survey.parts,
            "configured": installation.family.configured_with(installation.wrapper),
        },
        "date": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "harmed": sum(result.harmed for result in survey.results),
        "complete": survey.is_complete,
        "machine": _machine(),
        "hosts": survey.hosts,
        "simulated": survey.request.placement.is_simulated,
        "fabric": survey.probes[0].fabric,
        "io_dir": survey.request.io_directory and str(survey.request.io_directory),
        "options": survey.request.options,
        "mends_aside": survey.mends_aside,
        "now_passing": survey.now_passing,
        "unmatched_acceptances": survey.unmatched_acceptances,
        "configurations": [
            {
                "name": probe.configuration.name,
                "settings": dict(probe.configuration.settings),
                "windows": dict(probe.served),
                "shmem": sorted(probe.shmem),
                "io": probe.io or None,
                "obstacle": probe.obstacle or None,
            }
            for probe in survey.probes
        ],
        "findings": [_finding(finding) for finding in survey.findings],
        "results": [result_fields(result) for result in survey.results],
    }


def as_result_file(survey: Survey) -> ResultFile:
    return from_document(json.loads(json.dumps(_document(survey))))
