"""An MPI's shared library: where it is, and what it says of itself."""

from __future__ import annotations

import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from rmaguard.system.memo import remembered
from rmaguard.system.paths import temporary_root
from rmaguard.system.tools import answer_of

STANDARD_ABI = "libmpi_abi.so"
FOLDERS = ("lib", "lib64", "lib/release")
# The names under which MPICH's ABI comes. Cray's have a compiler's name, as in libmpi_gnu_123.so.12.
OWN_ABI = ("libmpi.so.12", "libmpi_*.so.12", "libmpich.so.12")

# Any MPI answers these two calls before MPI_Init. Derivatives of MPICH before 4.1 also export their origin.
QUESTIONS = """
import ctypes, json, sys
mpi = ctypes.CDLL(sys.argv[1])
text, major, other = ctypes.create_string_buffer(1 << 16), ctypes.c_int(), ctypes.c_int()
mpi.MPI_Get_library_version(text, ctypes.byref(other))
mpi.MPI_Get_version(ctypes.byref(major), ctypes.byref(other))
def exported(name):
    symbol = getattr(mpi, "MPII_Version_" + name, None)
    return ctypes.string_at(symbol).decode(errors="replace") if symbol else ""
origin = map(exported, ("string", "device", "configure"))
print("\\nanswer", json.dumps([text.value.decode(errors="replace"), major.value, *origin]))
"""

WHICH_LIBRARY = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int main(void) {
    int major, minor;
    Dl_info place;
    MPI_Get_version(&major, &minor);
    return !dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &place) || printf("%s\\n", place.dli_fname) < 0;
}
"""


@dataclass(frozen=True)
class Library:
    """`text` is from MPI_Get_library_version. The last three fields are empty unless it exports them."""

    path: Path
    text: str
    standard: int  # the major version of the MPI standard
    base: str = ""
    device: str = ""
    configured_with: str = ""

    @property
    def headline(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def has_standard_abi(self) -> bool:
        return self.path.name.startswith(STANDARD_ABI)


def is_library(path: Path) -> bool:
    return re.fullmatch(r"libmpi\w*\.so(\.\d+)*", path.name) is not None


def prefixes_of(path: Path) -> list[Path]:
    """The prefixes that a program or a library may belong to."""
    return list(path.parents)[1 : 3 if is_library(path) else 2]


def library_in(prefix: Path, standard_abi: bool = False) -> Path | None:
    names = (f"{STANDARD_ABI}.1", STANDARD_ABI) if standard_abi else OWN_ABI
    found = (path for folder in FOLDERS for name in names for path in sorted((prefix / folder).glob(name)))
    return next((path.absolute() for path in found if path.is_file()), None)


def library_beside(path: Path, standard_abi: bool = False) -> Path | None:
    """The library in the prefix of a program, or of what that links to."""
    prefixes = dict.fromkeys([*prefixes_of(path), *prefixes_of(path.resolve())])
    return next(filter(None, (library_in(prefix, standard_abi) for prefix in prefixes)), None)


def ask_library(path: Path) -> Library | None:
    """Loads the library in a process of its own. None if that fails, or if it is no MPI."""

    def ask() -> object:
        output = answer_of(Path(sys.executable), "-I", "-S", "-c", QUESTIONS, str(path))
        found = re.search(r"(?m)^answer (\[.*\])$", output)
        return json.loads(found[1]) if found else None

    answer = remembered(("library", os.path.realpath(path)), [path], ask)
    return Library(path, *answer) if answer else None


def library_linked_by(wrapper: Path) -> Path | None:
    """The MPI that a program from this compiler loads. It asks for no option, since every vendor's differ."""

    def ask() -> str | None:
        import tempfile  # Imported late, so that `run` starts quickly.

        with tempfile.TemporaryDirectory(dir=temporary_root(os.environ)) as folder:
            source, program = Path(folder, "which.c"), Path(folder, "which")
            source.write_text(WHICH_LIBRARY)
            answer_of(wrapper, str(source), "-o", str(program), "-ldl")
            lines = answer_of(program).splitlines()
        return next((line for line in lines if is_library(Path(line)) and os.path.isfile(line)), None)

    # Cray's wrapper is one file for every MPI, and the loaded modules decide.
    steering = [os.environ.get(name) for name in ("PATH", "LD_LIBRARY_PATH", "LOADEDMODULES")]
    found = remembered(("library linked by", str(wrapper), steering), [wrapper], ask)
    return Path(found).resolve() if found else None


def loads_standard_abi(program: str) -> bool:
    return STANDARD_ABI in answer_of(Path("ldd"), program)
