"""Debian's MPICH under a vendor's name, laid out as Cray MPICH is: no mpicc, and no launcher of its own."""

import shlex
from pathlib import Path

from builds import DEBIAN_MPICH
from rmaguard.mpi.library import library_linked_by

CRAY = "MPI VERSION    : CRAY MPICH version 8.1.28.15 (ANL base 4.0.2)\n"
HYDRA = "/usr/bin/mpiexec.mpich -launcher fork -hosts 127.0.0.1"
# Each stands in for a site's launcher, and takes only `-n RANKS PROGRAM`.
LAUNCHERS = {
    "mpiexec": f'[ "$1" != --version ] || exec echo "mpiexec version 1.2.12"\nexec {HYDRA} "$@"',
    "flux": f'[ "$1" = run ] && shift && exec {HYDRA} "$@"',
}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def renamed_mpich(folder, description=CRAY):
    """Makes `mpich`, which is the prefix, `craype/cc`, and a folder for each launcher. Gives the prefix."""
    prefix, original = folder / "mpich", library_linked_by(DEBIAN_MPICH.wrapper)
    library, code = prefix / "lib/libmpi_gnu_123.so.12", original.read_bytes()
    start, text = code.index(b"MPICH Version:\t%s\n"), description.encode() + b"\0"
    assert start + len(text) <= code.index(b"\0", start)
    library.parent.mkdir(parents=True)
    library.write_bytes(code[:start] + text + code[start + len(text) :])
    library.with_name("libmpich.so.12").symlink_to(library.name)  # Its SONAME is still this.
    (prefix / "include").symlink_to(Path("/usr/include", original.parent.name, "mpich"))
    flags = shlex.join([f"-I{prefix}/include", str(library), f"-Wl,-rpath,{library.parent}"])
    script(folder / "craype/cc", f'exec /usr/bin/gcc "$@" {flags}')
    for name, body in LAUNCHERS.items():
        script(folder / name / name, body)
    return prefix
