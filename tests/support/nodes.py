"""Made-up nodes, for the tests of doctor and of its advice."""

from dataclasses import replace

from rmaguard.node.resources import UNLIMITED, Directory, Limit, Node

GIB = 2**30
ROOMY = Directory("/tmp", True, True, 8 * GIB, 8 * GIB)
SHM = replace(ROOMY, path="/dev/shm")
HEALTHY = Node(SHM, "TMPDIR", ROOMY, [SHM], Limit(1024, 4096), Limit(UNLIMITED, UNLIMITED), 1, 3, 16 * GIB)
