#!/usr/bin/env python3
"""The alarms of `run --observe` on the tests in Debian's sources of PnetCDF, netCDF, HDF5 and mpi4py.

The tests are built against Debian's libraries, and run with 4 ranks of its Open MPI. file_witness.c says
what it has seen go wrong there, by ways of its own.

usage: bench/real_alarms.py [REGEX FOR THE TESTS' NAMES]
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from rmaguard.mpi.installation import find_installation  # noqa: E402
from rmaguard.patching.sources import debian_source  # noqa: E402
from rmaguard.system.paths import cache_root  # noqa: E402

MPI = find_installation("mpicc.openmpi")
BUILT = cache_root() / "real-tests"
SECONDS = 60
# These need gigabytes, or a tool of the package's own build.
LEFT_OUT = re.compile(r"large_|last_large|tst_corrupt|tst_open_cdf5|cdf_type|test_inq_format")


@dataclass(frozen=True)
class Test:
    name: str
    command: list[str]
    sources: tuple[Path, ...] = ()  # of command[0], which is built with `flags`
    flags: tuple[str, ...] = ()


def tree_of(package: str, suite: str = "") -> Path:
    return debian_source(suite, package, print)[0]


def program(name: str, sources: list[Path], flags: list[str], *arguments: str) -> Test:
    return Test(name, [str(BUILT / name.replace("/", "-")), *arguments], tuple(sources), tuple(flags))


def pnetcdf() -> Iterator[Test]:
    tree = tree_of("pnetcdf")
    flags, helpers = [f"-I{tree}/test/common", "-lpnetcdf", "-lm"], tree / "test/common/testutils.c"
    for folder in ("test/testcases", "test/nonblocking", "test/header", "test/cdf_format", "examples/C"):
        for source in sorted(tree.glob(f"{folder}/*.c")):
            sources = [source, helpers] if folder.startswith("test") else [source]
            yield program(f"pnetcdf/{folder.partition('/')[2]}-{source.stem}", sources, flags, "out.nc")


def netcdf() -> Iterator[Test]:
    tree = tree_of("netcdf")
    flags = ["-DUSE_PARALLEL", '-DTEMP_LARGE="."', "-I/usr/lib/x86_64-linux-gnu/netcdf/mpi/include"]
    flags += [f"-I{tree}/include", "-lnetcdf_mpi", "-lm"]
    for pattern in ("*parallel*", "tst_mode", "tst_nc4perf", "tst_quantize_par", "tst_simplerw_coll_r"):
        for source in sorted(tree.glob(f"nc_test4/{pattern}.c")):
            yield program(f"netcdf/{source.stem}", [source], flags)


def hdf5() -> Iterator[Test]:
    tree = tree_of("hdf5")
    template = (tree / "test/H5srcdir_str.h.in").read_text()
    (BUILT / "H5srcdir_str.h").write_text(template.replace("@srcdir@", "."))
    flags = ["-I/usr/include/hdf5/openmpi", f"-I{tree}/src", f"-I{tree}/test", "-lhdf5_openmpi", "-lm"]
    helpers = [tree / "test/h5test.c", tree / "test/testframe.c"]
    listed = re.search(r"testphdf5_SOURCES=(.*?)\n\n", (tree / "testpar/Makefile.am").read_text(), re.DOTALL)
    parts = re.findall(r"\w+\.c", listed[1] if listed else "")
    yield program("hdf5/testphdf5", [*(tree / "testpar" / part for part in parts), *helpers], flags)
    for name in ("t_mpi", "t_pread", "t_init_term", "t_shapesame", "t_filters_parallel"):
        yield program(f"hdf5/{name}", [tree / f"testpar/{name}.c", *helpers], flags)


def mpi4py() -> Iterator[Test]:
    """These are the tests of Debian 13's, so those for what Debian 12's lacks fail."""
    tests = tree_of("mpi4py", "trixie") / "test"
    for name in ("file", "io", "win", "rma", "rma_nb"):
        yield Test(f"mpi4py/test_{name}", ["/usr/bin/python3", str(tests / f"test_{name}.py")])


def is_built(test: Test) -> bool:
    command = [MPI.wrapper, "-w", "-g", f"-I{BUILT}", *test.sources, *test.flags, "-o", test.command[0]]
    return (
        os.path.exists(test.command[0])
        or subprocess.run([*map(str, command)], capture_output=True, check=False).returncode == 0
    )


def observe(test: Test, witness: Path) -> tuple[int, list[dict[str, str]], set[str]]:
    """The test's status, its alarms, and what the witness said."""
    with tempfile.TemporaryDirectory() as folder:
        rank = ["sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"', str(witness), *test.command]
        job = ["timeout", str(SECONDS), *MPI.start(4), *rank]
        done = subprocess.run(
            [ROOT / "rmaguard", "run", "--observe", "--json", "report.json", "--", *job],
            env={**MPI.family.test_settings(MPI.release), **os.environ},
            cwd=folder,
            capture_output=True,
            check=False,
        )
        alarms = json.loads(Path(folder, "report.json").read_text())["exposures"]
    return done.returncode, alarms, set(re.findall("witnessed .*", done.stderr.decode(errors="replace")))


def main() -> None:
    BUILT.mkdir(exist_ok=True)
    (BUILT / "config.h").touch()
    witness = BUILT / "libfile_witness.so"
    subprocess.run(
        [MPI.wrapper, "-shared", "-fPIC", ROOT / "bench/file_witness.c", "-o", witness], check=True
    )
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for test in (*pnetcdf(), *netcdf(), *hdf5(), *mpi4py()):
        if (
            LEFT_OUT.search(test.name)
            or not re.search("".join(sys.argv[1:]), test.name)
            or not is_built(test)
        ):
            continue
        status, alarms, witnessed = observe(test, witness)
        words = [*(f"{alarm['defect']} ({alarm['certainty']})" for alarm in alarms), *sorted(witnessed)]
        tallies[test.name.partition("/")[0]].update(["tests", *["failed"] * bool(status), *words])
        if status or words:
            print(f"{test.name}: status {status}; {', '.join(words)}", flush=True)
        for alarm in alarms:
            print(f"    {alarm['first_call']}, {alarm['subject']}, from {alarm['first_from']}")
    for package, tally in tallies.items():
        print(f"{package}: {', '.join(f'{number} {what}' for what, number in tally.items())}")


if __name__ == "__main__":
    main()
