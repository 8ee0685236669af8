"""The JSON result file. Its fields are a contract: docs/commands.md lists them."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .catalogue import SYMPTOMS
from .errors import Refusal
from .families.family import text_or_nothing
from .findings import Finding
from .installation import Installation
from .places import cache_root, write_atomically
from .survey import Survey
from .verdict import VERDICTS, Result

FORMAT = 1
LARGEST_FILE = 1 << 30


@dataclass(frozen=True)
class Saved:
    """A result file, whole, and its results as records."""

    document: Mapping[str, Any]
    results: Sequence[Result]

    @property
    def mpi(self) -> Mapping[str, Any]:
        return dict(self.document.get("mpi", {}))

    @property
    def name(self) -> str:
        return str(
            self.document.get("name") or f"{self.mpi.get('name', 'MPI')} {self.mpi.get('version', '')}"
        )

    @property
    def error(self) -> str:
        """Why an installation of a matrix has no results."""
        return str(self.document.get("error") or "")

    @property
    def harmed(self) -> list[Result]:
        return [result for result in self.results if result.harmed]

    @property
    def is_complete(self) -> bool:
        return self.document.get("complete") is not False

    @property
    def coverage(self) -> str:
        hosts, fabric = self.document.get("hosts"), self.document.get("fabric") or "an unknown fabric"
        return f"on {', '.join(hosts)} over {fabric}" if hosts else "on one node"

    @property
    def remarks(self) -> list[str]:
        remarks = (
            [] if self.is_complete else ["The check was stopped, and this is only what it had found by then."]
        )
        remarks += [
            f"Accepted, but it passes now: {entry}." for entry in self.document.get("now_passing", [])
        ]
        own = [r for r in self.results if r.case.startswith("io/FileSystem.") and not r.guarded]
        if own and (directory := self.document.get("io_dir")):
            answers = (
                f"{r.case.rpartition('/')[2].replace('_', ' ')}: {'yes' if r.verdict == 'pass' else 'NO'}"
                for r in own
            )
            advice = " Write to a local disk, and move the file there afterwards." * any(
                r.is_red for r in own
            )
            remarks.append(f"The file system of {directory}: {', '.join(answers)}.{advice}")
        return remarks

    def named(self, name: str) -> Saved:
        return Saved({**self.document, "name": name}, self.results)


def result_fields(result: Result) -> dict[str, Any]:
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
        "accepted",
        "harmed",
    )
    return {**{name: getattr(result, name) for name in fields}, "causes": sorted(result.causes)}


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


def mpi_fields(installation: Installation) -> dict[str, str]:
    return {
        **vars(installation.release),
        "wrapper": str(installation.wrapper),
        "launcher": str(installation.launcher),
    }


def _machine() -> dict[str, str]:
    system = re.findall(r'(?m)^PRETTY_NAME="?([^"\n]*)', text_or_nothing(Path("/etc/os-release")))
    processor = re.findall(r"(?m)^model name\s*: (.*)", text_or_nothing(Path("/proc/cpuinfo")))
    return {
        "system": ", ".join([*system, f"Linux {os.uname().release}"]),
        "hardware": ", ".join([os.uname().machine, *processor[:1], f"{os.cpu_count()} cores"]),
    }


def as_document(survey: Survey) -> dict[str, Any]:
    installation = survey.installation
    return {
        "format": FORMAT,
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
        "fabric": survey.probes[0].fabric,
        "io_dir": survey.request.io_directory and str(survey.request.io_directory),
        "options": survey.request.options,
        "now_passing": survey.now_passing,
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


def write_document(path: Path, document: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(document, indent=1) + "\n")


def _field(record: Any, name: str, kind: Any, default: Any = None) -> Any:
    value = record.get(name, default) if isinstance(record, dict) else None
    if not isinstance(value, kind) or (kind is list and not all(isinstance(item, str) for item in value)):
        raise ValueError(f"`{name}` is missing, or of the wrong type")
    return value


def _records(record: Any, name: str, default: list[Any] | None = None) -> list[Any]:
    records = record.get(name, default)
    if not isinstance(records, list) or not all(isinstance(item, dict) for item in records):
        raise ValueError(f"`{name}` is missing, or no list of objects")
    return records


def _read_result(record: Any) -> Result:
    case, configuration, verdict, detail = (
        _field(record, name, str) for name in ("case", "configuration", "verdict", "detail")
    )
    defect, symptom = (_field(record, name, (str, type(None))) for name in ("defect", "symptom"))
    if verdict not in VERDICTS or symptom not in (*SYMPTOMS, None):
        raise ValueError(f"{case} has the verdict {verdict!r} and the symptom {symptom!r}")
    # Files from before the field `causes` have the worst cause only.
    worst = [defect or detail] if verdict in ("fail", "hazard") else []
    causes = _field(record, "causes", list, worst)
    return Result(
        case,
        configuration,
        _field(record, "guarded", bool),
        verdict,
        defect,
        detail,
        symptom,
        shape=min(causes, default=""),
        causes=frozenset(causes),
        evidence=tuple(_field(record, "evidence", list, [])),
        output=tuple(_field(record, "output", list, [])),
        accepted=_field(record, "accepted", (str, type(None))),
        harmed=_field(record, "harmed", bool, False),
    )


def from_document(document: Any) -> Saved:
    """Looks at every field that a report reads."""
    for name in ("hosts", "options", "now_passing"):
        _field(document, name, list, [])
    _field(document, "machine", dict, {})
    for parts in _field(_field(document, "mpi", dict), "built_with", dict, {}).values():
        _field({"built_with": parts}, "built_with", list)
    for finding in _records(document, "findings", []):
        _field(finding, "defect", (str, type(None)))
        for cure in _records(finding, "cures"):
            _field(cure, "verified", bool)
            _field(cure, "instruction", str)
    return Saved(document, list(map(_read_result, _records(document, "results"))))


def as_saved(survey: Survey) -> Saved:
    return from_document(json.loads(json.dumps(as_document(survey))))


def unchecked(name: str, error: str) -> Saved:
    return from_document({"format": FORMAT, "name": name, "error": error, "mpi": {}, "results": []})


def matrix_document(columns: Sequence[Saved]) -> dict[str, Any]:
    return {"format": FORMAT, "installations": [saved.document for saved in columns]}


def last_result_file() -> Path:
    return cache_root() / "last-check.json"


def read_installations(path: Path) -> list[Saved]:
    """From a result file, a matrix's file, or a folder of result files."""
    try:
        if path.is_dir():
            if not (files := sorted(path.glob("*.json"))):
                raise Refusal(f"{path} holds no result file")
            return [saved for file in files for saved in read_installations(file)]
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal(f"{path} is larger than 1 GiB")
        document = json.loads(path.read_bytes())
        if (found := _field(document, "format", int)) > FORMAT:
            raise Refusal(f"{path} has format {found}, from a newer rmaguard; this one reads format {FORMAT}")
        return list(map(from_document, _records(document, "installations", [document])))
    except OSError as problem:
        hint = ". No check has run yet" if path == last_result_file() else ""
        raise Refusal(f"cannot read {path}: {problem.strerror}{hint}") from None
    except (ValueError, RecursionError) as problem:
        raise Refusal(f"{path} is damaged, or no result file: {problem}") from None
