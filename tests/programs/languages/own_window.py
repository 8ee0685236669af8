"""Each rank has a window of its own on an array, and then adds a complex number in the other's."""

import os
from array import array

from mpi4py import MPI

cells, sent = array("f", [1, 1]), array("f", [2, 4])
alone = MPI.Win.Create(cells, comm=MPI.COMM_SELF)
alone.Lock(0)
alone.Accumulate(sent, 0)
alone.Unlock(0)
alone.Free()
both = MPI.Win.Create(cells, comm=MPI.COMM_WORLD)
both.Fence()
both.Accumulate([sent, MPI.C_FLOAT_COMPLEX], 1 - MPI.COMM_WORLD.rank)
both.Fence()
both.Free()
os.write(1, b"right\n" if list(cells) == [5, 9] else b"wrong\n")
