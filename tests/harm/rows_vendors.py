"""The mends for Intel MPI, and for the releases of MPICH between Debian's and the latest."""

from table import Cured, Promise, Spared, builds

INTEL, MPICH_4_2 = builds("intel"), builds("mpich-4.2")
WITH_NOCHECK = builds("debian-mpich", "intel")
MPICH_5 = builds("mpich-5")
LEAKS_LOCKS = builds("mpich-4") + MPICH_5
EVERY_LOCK = {"RMAGUARD_ENABLE": "take-every-lock"}
CURED_PAIRS = (
    *("wide_pairs create fetch", "wide_pairs dynamic request strided", "wide_pairs create fetch replace"),
    *("wide_pairs allocate strided", "wide_pairs shared strided replace"),
    *("short_pairs allocate strided", "short_pairs shared request strided"),
    *("short_pairs create refused", "short_pairs dynamic request replace refused"),
)
RIGHT_PAIRS = (
    *("wide_pairs create", "wide_pairs create fetch no_op", "wide_pairs allocate request"),
    *("short_pairs allocate", "short_pairs shared fetch", "short_pairs create fetch no_op"),
)

ROWS = [
    *(Cured("split-pairs", f"vendors {words}", INTEL, full=True) for words in CURED_PAIRS),
    *(Spared("split-pairs", f"vendors {words}", INTEL, full=True) for words in RIGHT_PAIRS),
    Spared("split-pairs", "vendors beside_a_busy_target create", INTEL, promise=Promise.WAIT, full=True),
    Cured("forget-nocheck", "vendors multiple locks_after_nocheck asks", LEAKS_LOCKS, is_red_without=False),
    # MPICH 4 overflows the threads' small stacks here, also unguarded.
    Cured(
        "forget-nocheck", "vendors threads locks_after_nocheck asks", MPICH_5, is_red_without=False, full=True
    ),
    Spared("forget-nocheck", "vendors locks_after_nocheck once asks", LEAKS_LOCKS),
    Cured("take-every-lock", "vendors locks_after_nocheck", WITH_NOCHECK, EVERY_LOCK, is_red_without=False),
    Spared("take-every-lock", "vendors locks_after_nocheck once", WITH_NOCHECK, EVERY_LOCK, fires=True),
    Spared("report-failed-reads", "views fails_alone", INTEL, full=True),
    Spared("match-posts", "waits local_calls create", INTEL, promise=Promise.WAIT, full=True),
    Cured("finish-writes", "intel-short-write-lost", INTEL, ranks=1, is_red_without=False, full=True),
    Spared("count-what-is-there", "vendors reads_in_order_over_nfs", builds("debian-mpich", "intel")),
    Cured("drain-buffer", "vendors buffered_at_the_end", MPICH_4_2, hangs_without=True),
    Spared("drain-buffer", "vendors buffered_inside_finalize", MPICH_4_2),
]
