"""A rank without MPI, driven line by line. It loads OPAL with RTLD_LOCAL, as mpi4py does."""

import ctypes
import fcntl
import os
import sys

opal = ctypes.CDLL(sys.argv[1])
libc = ctypes.CDLL(None, use_errno=True)

for line in sys.stdin:
    action, _, path = line.rstrip("\n").partition(" ")
    if action == "create":
        name = ctypes.create_string_buffer(8192)
        opal.create(name, path.encode(), len(name))
        answer = name.value.decode()
    elif action == "unlink":
        ctypes.set_errno(77)
        answer = f"{libc.unlink(path.encode() or None)} {ctypes.get_errno()}"
    elif action == "lock":
        answer = fcntl.lockf(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)
    elif action == "fork":
        answer = os.fork()
        if answer == 0:
            os.close(1)
            libc.pause()
    else:
        os.closerange(3, 64)
        answer = os.open(path, os.O_RDONLY)
    print(answer, flush=True)
