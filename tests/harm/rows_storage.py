"""The mends for storage that lacks something."""

from table import DEBIANS, MPICH, OPEN_MPI, Cured, Promise, Spared, builds

DEBIAN = builds("debian-openmpi")
DEFERRED = {"OMPI_MCA_sharedfp": "individual"}
NFS = {"ROMIO_FSTYPE_FORCE": "nfs:"}
ABORTED = 134
TWO_GROUPS = "storage opens_in_two_groups in_turn"
WITHOUT_A_REPORT = {"RMAGUARD_LOG": "0"}

ROWS = [
    Spared("tell-long-path", "storage long_path", OPEN_MPI),
    Spared("tell-long-path", "storage long_path too_long", DEBIAN, {"OMPI_MCA_sharedfp": "sm"}),
    Spared("tell-long-path", "storage long_path too_long", DEBIAN, ranks=1, status=ABORTED, fires=True),
    Spared("tell-deferred-pointer", "storage logs_records", DEBIAN, DEFERRED),
    Spared(
        "tell-deferred-pointer", "ompio-deferred-pointer", DEBIAN, DEFERRED, ranks=1, status=1, fires=True
    ),
    Spared("tell-partial-open", TWO_GROUPS, DEBIANS, WITHOUT_A_REPORT, ranks=4, fires=True),
    Spared("tell-partial-open", f"{TWO_GROUPS} wider", DEBIANS, ranks=4),
    Spared("tell-partial-open", f"{TWO_GROUPS} unique", DEBIANS, ranks=4),
    Spared("tell-unread-pieces", "ompio-sieve-meets-long-piece", DEBIAN, ranks=1, status=1, fires=True),
    Cured("serve-refused-requests", "storage at_the_limit_of_processes", OPEN_MPI, hangs_without=True),
    Cured("report-failed-reads", "storage read_fails_once", builds("debian-mpich"), NFS, ranks=1),
    Spared("report-failed-reads", "storage read_fails_once", MPICH, ranks=1),
    Cured(
        "allocate-in-place", "storage preallocates written without_fallocate", OPEN_MPI, is_red_without=False
    ),
    *(
        Spared(
            "allocate-in-place",
            "storage preallocates",
            DEBIAN,
            ranks=3,
            promise=Promise.WHOLE,
            without_guard=(rank,),
        )
        for rank in (0, 2)
    ),
]
