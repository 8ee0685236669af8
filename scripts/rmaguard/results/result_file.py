"""Reads and writes the JSON result file. docs/result.schema.json is the contract for its fields."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rmaguard.catalogue.signatures import SYMPTOMS
from rmaguard.mpi.installation import Installation
from rmaguard.mpi.release import Release
from rmaguard.results.result import Result
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import SOURCE_ROOT, cache_root, write_atomically

RESULT_FORMAT = 1
LARGEST_FILE = 1 << 30
BEYOND_SIMULATION = (
    "Simulated hosts share one kernel and one file system, and talk over TCP. They cannot show the faults of "
    "a fabric's own RDMA, atomics and memory registration, of a network file system, or of a scheduler."
)
JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


@dataclass(frozen=True)
class ResultFile:
    """One installation's results: the JSON document, and its results parsed into records."""

    document: Mapping[str, Any]
    results: Sequence[Result]

    @property
    def mpi(self) -> Mapping[str, Any]:
        return dict(self.document.get("mpi", {}))

    @property
    def name(self) -> str:
        mpi = self.mpi
        release = Release("", mpi.get("name", "MPI"), mpi.get("version", ""), abi=mpi.get("abi", ""))
        return str(self.document.get("name") or release)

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
        if hosts and self.document.get("simulated"):
            return f"on {len(hosts)} simulated hosts"
        return f"on {', '.join(hosts)} over {fabric}" if hosts else "on one node"

    @property
    def remarks(self) -> list[str]:
        remarks = (
            [] if self.is_complete else ["The check was stopped, and this is only what it had found by then."]
        )
        remarks += (
            [f"{BEYOND_SIMULATION} The cases for a single node were left out."]
            if self.document.get("simulated")
            else []
        )
        remarks += [
            f"Accepted, but it passes now: {entry}." for entry in self.document.get("now_passing", [])
        ]
        remarks += [f"The guard goes without {text}." for text in self.document.get("mends_aside", [])]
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

    def named(self, name: str) -> ResultFile:
        return ResultFile({**self.document, "name": name}, self.results)


def result_fields(result: Result) -> dict[str, Any]:
    fields = {name: getattr(result, name) for name in _schema()["definitions"]["result"]["properties"]}
    return {**fields, "causes": sorted(result.causes)}


@cache
def _schema() -> Any:
    return json.loads((SOURCE_ROOT / "docs/result.schema.json").read_bytes())


def _validate(value: Any, schema: Mapping[str, Any], name: str) -> None:
    """Checks a value against the few JSON Schema keywords in use, so that no package is needed."""
    if "$ref" in schema:
        schema = _schema()["definitions"][schema["$ref"].rpartition("/")[2]]
    kind = JSON_TYPES[type(value)]
    if kind not in schema.get("type", kind) or value not in schema.get("enum", [value]):
        raise ValueError(f"`{name}` cannot be {json.dumps(value)[:80]}")
    for key in schema.get("required", ()):
        if key not in value:
            raise ValueError(f"`{key}` is missing in `{name}`")
    for item in value if kind == "array" else ():
        _validate(item, schema.get("items", {}), name)
    for key, item in value.items() if kind == "object" else ():
        _validate(item, schema.get("properties", {}).get(key, schema.get("additionalProperties", {})), key)


def _read_result(record: Mapping[str, Any]) -> Result:
    """Parses one result. Where a file lacks `causes`, `symptoms` or `facts`, they are derived."""
    evidence, is_red = record.get("evidence", []), record["verdict"] in ("fail", "hazard")
    fields: dict[str, Any] = {
        "causes": [record["defect"] or record["detail"]] * is_red,
        "symptoms": [symptom for symptom in SYMPTOMS if any(e.startswith(f"{symptom}: ") for e in evidence)],
        "facts": {line[:4].lower(): [line[5:]] for line in evidence if line.startswith("HDF5 ")},
        **{name: record[name] for name in _schema()["definitions"]["result"]["properties"] if name in record},
    }
    fields.update({name: tuple(value) for name, value in fields.items() if isinstance(value, list)})
    fields.update(causes=frozenset(fields["causes"]), shape=min(fields["causes"], default=""))
    return Result(**fields)


def mpi_fields(installation: Installation) -> dict[str, str]:
    return {
        **vars(installation.release),
        "wrapper": str(installation.wrapper),
        "launcher": str(installation.launcher),
    }


def write_document(path: Path, document: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(document, indent=1) + "\n")


def from_document(document: Any) -> ResultFile:
    _validate(document, _schema()["definitions"]["check"], "the file")
    return ResultFile(document, list(map(_read_result, document["results"])))


def unchecked(name: str, error: str) -> ResultFile:
    return from_document({"format": RESULT_FORMAT, "name": name, "error": error, "mpi": {}, "results": []})


def matrix_document(columns: Sequence[ResultFile]) -> dict[str, Any]:
    return {"format": RESULT_FORMAT, "installations": [saved.document for saved in columns]}


def last_result_file() -> Path:
    return cache_root() / "last-check.json"


def read_installations(path: Path) -> list[ResultFile]:
    """Reads the results of each installation in a result file, a matrix's file or a folder of them."""
    try:
        if path.is_dir():
            if not (files := sorted(path.glob("*.json"))):
                raise Refusal(f"{path} holds no result file")
            return [saved for file in files for saved in read_installations(file)]
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal(f"{path} is larger than 1 GiB")
        document = json.loads(path.read_bytes())
        _validate(
            document,
            {
                "type": "object",
                "required": ["format"],
                "properties": {"format": {"type": "integer"}, "installations": {"type": "array"}},
            },
            "the file",
        )
        if (found := document["format"]) > RESULT_FORMAT:
            raise Refusal(
                f"{path} has format {found}, from a newer rmaguard; this one reads format {RESULT_FORMAT}"
            )
        return list(map(from_document, document.get("installations", [document])))
    except OSError as problem:
        hint = ". No check has run yet" if path == last_result_file() else ""
        raise Refusal(f"cannot read {path}: {problem.strerror}{hint}") from None
    except (ValueError, RecursionError) as problem:
        raise Refusal(f"{path} is damaged, or no result file: {problem}") from None
