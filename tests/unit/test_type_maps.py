"""The model of a datatype gives the maps that were worked out by hand from the standard's definitions."""

from builds import DEBIAN_MPICH
from driving import ROOT, execute

CELLS, ROWS = 24, 6
# The offset of each cell, by its number.
BY_HAND = {
    "contiguous": lambda i: i,
    "duplicate": lambda i: i,
    "every_other": lambda i: 2 * i,
    "vector": lambda i: i // 3 * 5 + i % 3,
    "repeated_vector": lambda i: i // 4 * 5 + i % 4 // 2 * 3 + i % 2,
    "backward_hvector": lambda i: i // 2 * -3 + i % 2,
    "shuffled_indexed": lambda i: i // 6 * 9 + (7, 8, 0, 2, 3, 4)[i % 6],
    "indexed_block": lambda i: 3 * (CELLS // 2 - 1 - i // 2) + i % 2,
    "displaced_forward": lambda i: i + 5,
    "displaced_backward": lambda i: i - 5,
    "padded": lambda i: 3 * i,
    "moved_bound": lambda i: i,
    "transposed": lambda i: i % 4 * (CELLS // 4) + i // 4,
    "nested_struct": lambda i: i // 4 * 8 + (4, 6, 0, 1)[i % 4],
    "c_subarray": lambda i: (1 + i // 4) * 6 + 2 + i % 4,
    "fortran_subarray": lambda i: (2 + i // ROWS) * (ROWS + 2) + 1 + i % ROWS,
    "cyclic_darray": lambda i: i // 2 * 6 + 2 + i % 2,
}


def test_each_layout_of_the_cases_has_its_map(tmp_path):
    flags = ["-std=c++17", "-DMPICH_SKIP_MPICXX", f"-I{ROOT}/harness", "-o", tmp_path / "maps"]
    built = execute(DEBIAN_MPICH.wrapper, "-cc=g++", ROOT / "tests/programs/type_maps.cpp", *flags)
    assert built.returncode == 0, built.stderr
    lines = map(str.split, execute(tmp_path / "maps", CELLS).stdout.splitlines())
    found = {name: [*map(int, offsets)] for name, *offsets in lines}
    assert found == {name: [*map(offset_of, range(CELLS))] for name, offset_of in BY_HAND.items()}
