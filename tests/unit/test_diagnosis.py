"""What doctor finds on a made-up node, and the sizes that users type."""

import re
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodes import GIB, HEALTHY, ROOMY, SHM
from rmaguard.node.diagnosis import Demand, diagnose
from rmaguard.node.resources import UNLIMITED, Limit
from rmaguard.system.sizes import parse_size, show_size


def cures(node, ranks=8, window_size=0):
    return {check.subject: check.cure for check in diagnose(node, Demand(ranks, window_size)) if check.cure}


@pytest.mark.parametrize(
    ("change", "subject", "cure"),
    [
        ({"temporary": replace(ROOMY, path="/a,b")}, "TMPDIR", "export TMPDIR=/dev/shm"),
        ({"temporary": replace(ROOMY, path="/x" * 300)}, "TMPDIR", "export TMPDIR=/dev/shm"),
        ({"temporary": replace(ROOMY, writable=False)}, "TMPDIR", "export TMPDIR=/dev/shm"),
        ({"temporary": replace(ROOMY, free=2**20), "spare_directories": []}, "TMPDIR", "PMIX_MCA_gds=hash"),
        ({"dev_shm": replace(SHM, free=2**20, size=64 * 2**20)}, "/dev/shm", "remount,size=105M"),
        ({"descriptors": Limit(64, 4096)}, "open files", "ulimit -Sn 1024"),
        ({"descriptors": Limit(64, 64)}, "open files", "hard nofile 192"),
        ({"file_size": Limit(2**20, UNLIMITED)}, "file size", "ulimit -Sf 204800"),
        ({"ptrace_scope": 2}, "ptrace", "single_copy_mechanism=emulated"),
        ({"posix_names": 125}, "posix names", "rmaguard clean --yes"),
    ],
)
def test_each_problem_has_its_cure(change, subject, cure):
    found = cures(replace(HEALTHY, **change))
    assert list(found) == [subject]
    assert cure in found[subject]


def test_the_demand_decides():
    assert cures(HEALTHY, 240, 2**20) == {}
    assert list(cures(HEALTHY, 241)) == ["open files"]
    assert "remount" in cures(HEALTHY, 8, GIB)["/dev/shm"]
    assert cures(HEALTHY, 8, 2 * GIB) == {"/dev/shm": "use more nodes, or smaller windows"}


@pytest.mark.parametrize(
    ("typed", "size"),
    [("4096", 4096), ("512M", 2**29), (" 1.5 gib\r", 3 * 2**29), ("2kB", 2048), (".5K", 512)],
)
def test_sizes_as_typed(typed, size):
    assert parse_size(typed) == size


@given(st.integers(0, 2**55))
def test_a_shown_size_reads_back(size):
    assert abs(parse_size(show_size(size)) - size) <= size / 19


@given(st.text("0123456789.-eEkMiB ", max_size=8))
def test_any_size_is_read_or_refused(typed):
    try:
        size = parse_size(typed)
    except ValueError as problem:
        assert "is not a size" in str(problem)
    else:
        number, unit = re.fullmatch(r" *([\d.]+) *([kM]?)i?B? *", typed).groups()
        assert size == int(Fraction(number) * {"": 1, "k": 2**10, "M": 2**20}[unit])
