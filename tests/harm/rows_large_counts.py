"""The large-count forms of the calls are mended as the plain ones are."""

from table import EVERY_MEND, Cured, Spared, builds

OPEN_MPI_6 = builds("openmpi-6")
WITH_LARGE_COUNTS = builds("openmpi-6", "mpich-5")
LARGE = {"has_large_counts": True, "full": True}

ROWS = [
    Spared(EVERY_MEND, "outcomes repertoire", WITH_LARGE_COUNTS, **LARGE),
    Spared(EVERY_MEND, "outcomes repertoire create", WITH_LARGE_COUNTS, **LARGE),
    Spared("wait-for-aggregators lock-atomic-calls", "views collective_calls", OPEN_MPI_6, ranks=3, **LARGE),
    Spared("narrow-counts", "large_calls many_elements few", OPEN_MPI_6),
    Cured("narrow-counts", "large_calls many_elements", OPEN_MPI_6),
    Cured("narrow-counts", "large_calls many_elements derived", OPEN_MPI_6),
    Spared("tell-cut-counts", "large_calls many_elements few", builds("mpich-4.0"), full=True),
    Spared("tell-cut-counts", "large_calls many_with_gaps", builds("mpich-4.0"), fires=True),
    Spared("tell-cut-counts", "large_calls many_with_gaps of_no_size", builds("mpich-4.0")),
    Spared(
        "tell-cut-counts",
        "mpich-large-count-cut-to-int",
        builds("mpich-4.0"),
        ranks=1,
        status=1,
        fires=True,
        full=True,
    ),
    Cured("compare-by-sign", "cures reductions", OPEN_MPI_6, **LARGE),
    Cured("avoid-wrong-atomics", "cures short_accumulates create", OPEN_MPI_6, **LARGE),
    Cured("split-pairs", "cures pairs shared", OPEN_MPI_6, **LARGE),
    Cured("split-pairs", "cures pairs create", OPEN_MPI_6, **LARGE),
    Cured("step-in-pairs", "cures backwards", OPEN_MPI_6, ranks=1, **LARGE),
    Cured("fail-together", "cures oversized", OPEN_MPI_6, **LARGE),
    Spared(
        "tell-external32",
        "large_calls longs_in_external32",
        WITH_LARGE_COUNTS,
        ranks=1,
        status=1,
        fires=True,
        **LARGE,
    ),
    Cured("count-what-is-there", "cured_views gathered_past_the_end", OPEN_MPI_6, ranks=3, **LARGE),
    Cured(
        "lock-atomic-calls",
        "cured_views atomic_part_inside_another",
        OPEN_MPI_6,
        ranks=3,
        is_red_without=False,
        **LARGE,
    ),
    Cured("wait-for-aggregators", "ompio-write-returns-early", OPEN_MPI_6, ranks=3, **LARGE),
    Cured("report-lost-writes", "cured_files told_later sync nonblocking", OPEN_MPI_6, **LARGE),
]
