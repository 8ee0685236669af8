"""Puts the place of a call into words, from the addresses that the shim has noted."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rmaguard.guard.exposures import Count
from rmaguard.system.tools import answer_of

# The functions of libraries and profilers that are linked into a program, by the name of each.
LINKED_IN = {
    "PnetCDF": r"ncmpi|nfmpi|nf90mpi",
    "HDF5": r"H5",
    "netCDF": r"(nc|nf|nf90|NC|NC4|nc4)_",
    "ARMCI": r"P?ARMCI|gmr_",
    "a profiler": r"(__wrap_)?P?MPI_|darshan_",
}


def _symbol_around(path: str, address: int) -> str:
    """addr2line would give the nearest one before it, which in a stripped file is some other function's."""
    for table in ("--no-sort", "--dynamic"):
        listing = answer_of(Path("nm"), "--print-size", "--demangle", "--defined-only", table, "--", path)
        for start, size, name in re.findall(r"(?m)^([0-9a-f]+) ([0-9a-f]+) [TtWw] (.*)", listing):
            if 0 <= address - int(start, 16) < int(size, 16):
                return str(name)
    return ""


def _frame_at(path: str, address: str) -> tuple[str, str]:
    """The function, if it is known, and its line, or else the address."""
    answer = answer_of(Path("addr2line"), "--functions", "--demangle", f"--exe={path}", address)
    function, place = [*answer.splitlines(), "", ""][:2]
    if line := re.match(r"(?:.*/)?([^?/]+:[1-9][0-9]*)", place):
        return function, line[1]
    return _symbol_around(path, int(address, 16)), f"{os.path.basename(path)}+{address}"


def place_of(count: Count) -> tuple[str, list[str]]:
    """The application's own frame, as in "add_forces (forces.c:88)", and the libraries from there to MPI."""
    path, _, first = count.site.rpartition("+")
    through, own = [name for name in count.through.split(",") if name], ""
    for address in re.findall(r"0x[0-9a-f]+", f"{first},{count.callers}"):
        function, where = _frame_at(path or count.executable, address)
        own = f"{function} ({where})" if function else where
        if not (library := next((name for name, form in LINKED_IN.items() if re.match(form, function)), "")):
            break
        through.append(library)
    return " in ".join(filter(None, (own, count.script))), list(dict.fromkeys(reversed(through)))
