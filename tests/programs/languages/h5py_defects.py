"""usage, on three ranks: h5py_defects.py FOLDER SCENE...

Each scene is an ordinary h5py program that meets the defect of its name, and prints "right" or "wrong". Those
that need slow or failing storage need the fault injector preloaded.
"""

import ctypes
import os
import sys

import numpy

# As a C or Fortran program asks for. With threads ompio never sieves a write.
os.environ["MPI4PY_RC_THREAD_LEVEL"] = "single"
import h5py
from mpi4py import MPI

world, injector = MPI.COMM_WORLD, ctypes.CDLL(None)
ROUNDS = range(1, 11)


def slow_down(path):
    injector.rmaguard_injector_pace_storage(path.encode(), True, True)


def meet(file):
    file.flush()
    world.barrier()


def ompio_sieve_loses_writes(path):
    with h5py.File(path, "w", driver="mpio", comm=world.Create_cart([world.size, 1])) as file:
        records = file.create_dataset("records", (len(ROUNDS) + 1, world.size, 150), "i8")
        for record in ROUNDS:
            slow_down(path)
            with records.collective:
                records[record, world.rank] = numpy.full(150, record)
        meet(file)
        return all((records[record] == record).all() for record in ROUNDS)


def ompio_overlapping_reads(path):
    with h5py.File(path, "w", driver="mpio", comm=world) as file:
        values = file.create_dataset("values", data=numpy.arange(1000, 1050))
        meet(file)
        part = slice(world.rank, world.rank + (4 if world.rank else 49))
        with values.collective:
            values.read_direct(found := numpy.zeros(part.stop - part.start, "i8"), part)
        return (found == numpy.arange(1000, 1050)[part]).all()


def ompio_ignores_atomic_mode(path):
    with h5py.File(path, "w", driver="mpio", comm=world) as file:
        file.atomic = True
        values = file.create_dataset("values", (60,), "i8")
        with values.collective:
            values[:: world.rank + 2] = numpy.full(len(values[:: world.rank + 2]), world.rank + 1)
        meet(file)
        return len(set(values[::12])) == 1


def ompio_failed_read(path):
    with h5py.File(path, "w", driver="mpio", comm=world) as file:
        values = file.create_dataset("values", data=numpy.arange(1, 50))
        meet(file)
        injector.rmaguard_injector_fail_storage(path.encode(), b"read", 5)
        try:
            return values[7] == 8
        except OSError:
            return True
        finally:
            injector.rmaguard_injector_fail_storage(None, None, 0)


def romio_colon_in_name(path):
    try:
        h5py.File(f"{path}_00:00:00", "w", driver="mpio", comm=world).close()
    except OSError:
        return False
    return True


def hyperslabs(path):
    """Meets no defect, though HDF5 nests resized types for it."""
    with h5py.File(path, "w", driver="mpio", comm=world) as file:
        for chunks in (None, (2, 3, 2)):
            cube = file.create_dataset(f"cube{chunks}", (4, 6, 2 * world.size), "i8", chunks=chunks)
            own = numpy.s_[1:, ::2, 2 * world.rank : 2 * world.rank + 2]
            with cube.collective:
                cube[own] = numpy.full((3, 3, 2), world.rank)
                if (cube[own] != world.rank).any():
                    return False
    return True


for scene in sys.argv[2:]:
    is_right = globals()[scene.replace("-", "_")](f"{sys.argv[1]}/{scene}-{world.bcast(os.getpid())}.h5")
    injector.rmaguard_injector_pace_storage(None, False, False)
    if (everywhere := world.reduce(bool(is_right), MPI.LAND)) is not None:
        print(scene, "right" if everywhere else "wrong", flush=True)
