"""The JSON result file. Its fields are a contract: docs/commands.md lists them."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .errors import Refusal
from .findings import Finding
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


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def require_writable(path: Path) -> None:
    """Asked before a check starts, so that its results are not lost at the end."""
    if path.is_dir():
        raise Refusal(f"cannot write {path}: it is a directory")
    if not _is_stream(path) and not (
        path.resolve().parent.is_dir() and os.access(path.resolve().parent, os.W_OK)
    ):
        raise Refusal(f"cannot write {path}: {path.resolve().parent} is not a writable directory")


def write_atomically(path: Path, text: str) -> None:
    target = path.resolve()
    draft = path if _is_stream(path) else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        if draft != path:
            draft.replace(target)
    except OSError as problem:
        if draft != path:
            draft.unlink(missing_ok=True)
        raise Refusal(f"cannot write {path}: {problem.strerror}") from None


def write_json(path: Path, survey: Survey) -> None:
    write_atomically(path, json.dumps(as_document(survey), indent=1) + "\n")
