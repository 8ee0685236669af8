"""Finds the headers to build with for an MPI that is named by its library. Any of the same ABI will do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rmaguard.mpi.discovery import find_wrappers
from rmaguard.mpi.library import Library, prefixes_of
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import text_or_nothing
from rmaguard.system.tools import answer_of

HEADERS = "RMAGUARD_HEADERS"


def header_in(folder: Path, library: Library) -> Path | None:
    """The folder's header for this library's ABI, if it has one."""
    mark = (
        r"#\s*define\s+MPI_ABI_VERSION\s+1\b" if library.has_standard_abi else r"#\s*define\s+MPICH_VERSION\b"
    )
    names = ("mpi_abi.h", "mpi.h") if library.has_standard_abi else ("mpi.h",)
    return next((folder / n for n in names if re.search(mark, text_or_nothing(folder / n))), None)


def own_header(library: Library) -> Path | None:
    return next(filter(None, (header_in(p / "include", library) for p in prefixes_of(library.path))), None)


def defined_in(header: Path, macro: str) -> str:
    found = re.search(rf'(?m)^#\s*define\s+{macro}\s+"?([^"\s]+)', text_or_nothing(header))
    return found[1] if found else ""


def _headers_of_the_site(library: Library) -> Iterator[Path]:
    for wrapper in find_wrappers(os.environ):
        folders = re.findall(r'(?<!\S)-I"?([^"\s]+)', answer_of(wrapper, "-show"))
        yield from filter(None, (header_in(Path(folder), library) for folder in folders))


def header_for(library: Library) -> Path:
    """The user's choice, or else the library's own, or else that of another MPI of the site."""
    kind = "the standard ABI, as MPICH 5 has" if library.has_standard_abi else "an MPICH"
    if chosen := os.environ.get(HEADERS):
        if header := header_in(Path(chosen).absolute(), library):
            return header
        raise Refusal(f"{HEADERS} is {chosen}, which does not hold the headers of {kind}")
    if header := own_header(library):
        return header
    older = None
    for header in _headers_of_the_site(library):
        # An older header lacks calls that the library has, which would then go untested and unguarded.
        if defined_in(header, "MPI_VERSION") >= str(library.standard):
            return header
        older = older or header
    if older is None:
        raise Refusal(
            f"{library.path} has no headers. Install those of {kind}, or name their folder in {HEADERS}"
        )
    return older
