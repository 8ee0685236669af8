"""The JSON result file. Its fields are a contract: docs/commands.md lists them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .findings import Finding
from .places import write_atomically
from .survey import Survey
from .verdict import Result

FORMAT = 1


def _result(result: Result) -> dict[str, Any]:
    fields = (
        "case",
        "configuration",
        "guarded",
        "verdict",
        "defect",
        "detail",
        "symptom",
        "evidence",
        "output",
    )
    return {name: getattr(result, name) for name in fields}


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
                "verified": not trial.objection,
                "objection": trial.objection or None,
            }
            for trial in finding.trials
        ],
    }


def as_document(survey: Survey) -> dict[str, Any]:
    installation = survey.installation
    return {
        "format": FORMAT,
        "mpi": {
            "family": installation.release.family,
            "name": installation.release.name,
            "version": installation.release.version,
            "wrapper": str(installation.wrapper),
            "launcher": str(installation.launcher),
            "library": survey.probes[0].library,
            "built_with": survey.parts,
        },
        "configurations": [
            {
                "name": probe.configuration.name,
                "settings": dict(probe.configuration.settings),
                "windows": dict(probe.served),
                "shmem": sorted(probe.shmem),
                "obstacle": probe.obstacle or None,
            }
            for probe in survey.probes
        ],
        "findings": [_finding(finding) for finding in survey.findings],
        "results": [_result(result) for result in survey.results],
    }


def write_json(path: Path, survey: Survey) -> None:
    write_atomically(path, json.dumps(as_document(survey), indent=1) + "\n")
