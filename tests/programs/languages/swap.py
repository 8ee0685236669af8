"""Each of two ranks swaps 64 bits in the other's window."""

import os
from array import array

from mpi4py import MPI

old, new, fetched = array("q", [1 << 40]), array("q", [9]), array("q", [0])
window = MPI.Win.Allocate(64, comm=MPI.COMM_WORLD)
cells = memoryview(window.tomemory()).cast("q")
cells[0] = old[0]
window.Fence()
window.Compare_and_swap(new, old, fetched, 1 - MPI.COMM_WORLD.rank)
window.Fence()
os.write(1, b"right\n" if fetched == old and cells[0] == new[0] else b"wrong\n")
window.Free()
