"""usage: fields.py FILE [overlapping]

The same as fields.c, with h5py.
"""

import os
import sys

import h5py
import numpy
from mpi4py import MPI

world, (steps, rows, columns) = MPI.COMM_WORLD, (6, 96, 200)
values = numpy.arange(steps * rows * columns * world.size, dtype="f8").reshape(steps, rows, -1)
own = slice(world.rank * columns, (world.rank + 1) * columns)
with h5py.File(sys.argv[1], "w", driver="mpio", comm=world) as file:
    field = file.create_dataset("field", values.shape, "f8", track_times=False)
    for step in range(steps):
        with field.collective:
            field[step, :, own] = values[step, :, own]
part = slice(world.rank, world.rank + (4 if world.rank else columns)) if sys.argv[2:] else own
with h5py.File(sys.argv[1], "r", driver="mpio", comm=world) as file:
    field, found = file["field"], numpy.zeros(part.stop - part.start)
    with field.collective:
        field.read_direct(found, numpy.s_[1, 2, part])
os.write(1, f"rank {world.rank}: {'right' if (found == values[1, 2, part]).all() else 'wrong'}\n".encode())
