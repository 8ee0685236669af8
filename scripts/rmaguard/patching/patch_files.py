"""Reads a `git format-patch` file or a plain unified diff, with the help of git."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.system.errors import Refusal
from rmaguard.system.paths import read_at_most, text_or_nothing
from rmaguard.system.sizes import show_size

LARGEST_PATCH = 16 << 20
GZIP = b"\x1f\x8b"
COLOUR = rb"\x1b\[[0-9;]*[mK]"


@dataclass(frozen=True)
class Patch:
    path: Path
    subject: str
    content: bytes  # the whole file, without compression or colour
    diff: bytes  # empty if the file holds none

    def trailers(self, key: str) -> list[str]:
        return re.findall(rf"(?mi)^{key}[ \t]*:[ \t]*(.*\S)", self.content.decode(errors="replace"))

    @property
    def name(self) -> str:
        """Without its place in a series."""
        return re.sub(r"^(rmaguard-)?\d+-", "", self.path.name.partition(".")[0])

    @property
    def needs_hosts(self) -> int:
        """The fewest hosts on which its defect shows, or 0 if one node does."""
        return max((int(text) if text.isdecimal() else 2 for text in self.trailers("Needs-hosts")), default=0)

    @property
    def needs_full(self) -> list[str]:
        """Its defects that show only in cases that need --full: those that the line names, or else all."""
        names = self._names("Needs-full")
        return names and ([name for name in names if name in self.defects] or self.defects or names)

    @property
    def defects(self) -> list[str]:
        return self._names("Rmaguard-Defect")

    def _names(self, key: str) -> list[str]:
        return [name for line in self.trailers(key) for name in re.findall(r"[^\s,]+", line)]


def git(directory: Path, content: bytes, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    """Runs git outside any repository, and without the user's configuration."""
    settings = {
        "GIT_DIR": os.devnull,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "LC_ALL": "C",
    }
    if not shutil.which("git"):
        raise Refusal("git is not on PATH, and rmaguard needs it to read and apply a patch")
    return subprocess.run(
        ["git", *arguments],
        input=content,
        cwd=directory,
        env={**os.environ, **settings},
        capture_output=True,
        check=False,
    )


def _unzipped(path: Path, content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LARGEST_PATCH + 1)
    except (OSError, EOFError, zlib.error) as problem:
        raise Refusal(f"{path} is a damaged gzip file: {problem}") from None
    if len(content) > LARGEST_PATCH:
        raise Refusal(f"{path} is larger than {show_size(LARGEST_PATCH)} once it is unpacked")
    return content


def parse_patch(path: Path, content: bytes) -> Patch:
    if content.startswith(GZIP):
        content = _unzipped(path, content)
    if re.match(rb"\xfd7zXZ|BZh\d|\x28\xb5\x2f\xfd|PK\x03\x04", content):
        raise Refusal(f"{path} is compressed, and not with gzip: unpack it first")
    # Windows PowerShell saves a command's output as UTF-16.
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    # A patch that is not coloured may change a line that has such a code in it.
    if re.search(rb"(?m)^(%s)+@@ " % COLOUR, content):
        content = re.sub(COLOUR, b"", content)
    if re.search(rb"(?m)^@@ .*\r$", content):
        content = content.replace(b"\r\n", b"\n")
    content = content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"
    with tempfile.TemporaryDirectory() as scratch:
        headers = git(Path(scratch), content, "mailinfo", "-n", "message", "diff").stdout.decode(
            errors="replace"
        )
        diff = Path(scratch, "diff").read_bytes()
    subject = next(iter(re.findall(r"(?m)^Subject: (.+)", headers)), path.name)
    # With empty lines in place of the message, git's line numbers are those of the file.
    diff = b"\n" * (content.count(b"\n") - diff.count(b"\n")) + diff
    has_diff = re.search(rb"(?m)^(@@ |diff --git )", diff)
    return Patch(path, subject, content, diff if has_diff else b"")


def _content_of(path: Path) -> bytes:
    """A series that shares MPICH's patches for ROMIO says in a file where its own source has ROMIO."""
    content = read_at_most(path, LARGEST_PATCH)
    if folder := os.fsencode(text_or_nothing(path.with_name("romio-folder")).strip()):
        return re.sub(rb"(?<= [ab]/)src/mpi/romio(?=/)", lambda _: folder, content)
    return content


def read_patches(names: Sequence[Path]) -> list[Patch]:
    """Reads the named patches. A directory stands for its patch files, in the order of their names."""
    patches = []
    for name in names:
        endings = ("*.patch", "*.diff", "*.patch.gz", "*.diff.gz")
        paths = sorted(path for ending in endings for path in name.glob(ending)) if name.is_dir() else [name]
        if not paths:
            raise Refusal(f"{name} holds no file named *.patch or *.diff")
        patches += [parse_patch(path, _content_of(path)) for path in paths]
    return patches
