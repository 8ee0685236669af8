"""Where things are in a site's prefix, and the file that says what was deployed there."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rmaguard.checking.matrix_file import Entry
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import read_at_most

FORMAT = 1


@dataclass(frozen=True)
class Deployed:
    """One installation. All but `entry` is what was found when its libraries were built."""

    entry: Entry
    mpi: str
    programs: list[str]  # its wrapper and its launcher, with links resolved
    files: Mapping[str, str]  # the stamps of the MPI's files, and of our two libraries
    sources: str
    is_checked: bool


@dataclass
class Deployment:
    records: str
    mode: str = "observe"
    readers: str = ""
    checks: bool = True
    defects: list[str] = field(default_factory=list)
    named: list[Entry] = field(default_factory=list)  # If there are none, all that can be found.
    module_variables: dict[str, str] = field(default_factory=dict)  # for a nightly job, which lacks them
    installations: dict[str, Deployed] = field(default_factory=dict)  # by the name of the module


def write_if_changed(path: Path, content: str | bytes) -> bool:
    """A reader gets either the old file or the new one."""
    data = os.fsencode(content)
    if path.is_file() and path.read_bytes() == data:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(data)
    draft.replace(path)
    return True


def point_at(link: Path, target: Path) -> None:
    relative = os.path.relpath(target, link.parent)
    if not link.is_symlink() or os.readlink(link) != relative:
        link.parent.mkdir(exist_ok=True)
        draft = link.with_name(f".{link.name}.new")
        draft.unlink(missing_ok=True)
        draft.symlink_to(relative)
        draft.replace(link)


class Prefix:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.abspath(path))
        self.manifest, self.policy = self.path / "deployment.json", self.path / "policy"
        self.modules, self.guards = self.path / "modules", self.path / "guards"
        self.bin, self.commands = self.path / "bin", self.path / "commands"

    @classmethod
    def around(cls, site_file: Path) -> Prefix:
        return cls(site_file.parent.parent.parent)

    def site_file(self, name: str) -> Path:
        return self.guards / name / "site"

    def current(self, name: str) -> Path:
        """A link to the folder with today's libraries. Those of earlier days stay beside it."""
        return self.guards / name / "current"

    def modulefile(self, name: str, form: str) -> Path:
        return self.modules / "rmaguard" / (f"{name}.lua" if form == "lua" else name)

    def exists(self) -> bool:
        return os.path.isfile(self.manifest)

    def read(self) -> Deployment:
        if not self.exists():
            raise Refusal(f"nothing is deployed in {self.path}: there is no {self.manifest.name}")
        try:
            fields = json.loads(read_at_most(self.manifest, 1 << 26))
            if (format := fields.pop("format")) != FORMAT:
                raise Refusal(f"{self.manifest} has format {format}, but this rmaguard reads format {FORMAT}")
            fields["named"] = [Entry(**entry) for entry in fields["named"]]
            for name, one in fields["installations"].items():
                fields["installations"][name] = Deployed(Entry(**one.pop("entry")), **one)
            return Deployment(**fields)
        except (ValueError, LookupError, TypeError, AttributeError) as problem:
            raise Refusal(f"{self.manifest} is damaged: {problem}") from None

    def write(self, deployment: Deployment) -> None:
        write_if_changed(self.manifest, json.dumps({"format": FORMAT, **asdict(deployment)}, indent=1) + "\n")
