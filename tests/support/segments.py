"""What the segments of a killed job hold."""

import struct

DEAD_PID = 4194303
PAGE = 4096
BTL_SIZE = 2 << 20
FRAGMENTS = b"".join(struct.pack("=8xq496x", 0x55AF45705D40 + 512 * number) for number in range(8))
OPEN_MPI_5_SEGMENT = (struct.pack("=3q", -2, -2, 32).ljust(PAGE, b"\0") + FRAGMENTS).ljust(BTL_SIZE, b"\0")
OPEN_MPI_4_SEGMENT = struct.pack("=ii", 0, DEAD_PID) + OPEN_MPI_5_SEGMENT
MARK = 0x12345678
MPICH_5_SEGMENT = struct.pack("=3Q2I", 2, MARK, 0, MARK, MARK).ljust(BTL_SIZE, b"\0")
