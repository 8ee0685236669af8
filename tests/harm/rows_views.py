"""The mends of views, reads and seeks, and those of the start and the end of a job."""

from table import ALL, DEBIANS, MPICH, OPEN_MPI, WITH_ROMIO, Cured, Promise, Spared, builds

WAIT, LIMIT, WHOLE = Promise.WAIT, Promise.LIMIT, Promise.WHOLE
ROMIO = {"OMPI_MCA_io": "^ompio"}
TWO_PHASE = {"OMPI_MCA_fcoll": "two_phase"}
FROM_4_1 = builds("openmpi-4.1", "openmpi-5", "openmpi-6")
LATER_ROMIOS = builds("openmpi-4.1", "openmpi-5")
DEBIAN, DEBIANS_MPICH = builds("debian-openmpi"), builds("debian-mpich")
LOCAL = "tell-external32 lock-atomic-calls tell-unlocked-writes find-the-end count-nothing stop-at-end"
TOGETHER = "wait-for-aggregators write-without-sieve allocate-in-place lock-atomic-calls report-failed-reads"

ROWS = [
    # The same outcome.
    Spared("flatten-types", "views asks_for_its_view", DEBIANS_MPICH, fires=True),
    Spared("flatten-types", "views multiple threads_share_a_new_type", DEBIANS_MPICH, ranks=1, fires=True),
    Spared("flatten-types", "request_in_a_session", builds("mpich-4.2", "conda-mpich-5"), fires=True),
    Spared("lock-atomic-calls tell-external32", "views atomic_request_of_longs", DEBIAN, fires=True),
    Spared("lock-atomic-calls", "views external32_cut_short", DEBIAN, fires=True),
    Spared("accept-internal", "views asks_for_its_view", OPEN_MPI),
    Spared("count-what-is-there read-without-sieve", "views reads_a_neighbours_block", DEBIANS, ranks=3),
    Spared("keep-colons", "views prefix", MPICH),
    Spared(LOCAL, "views fails_alone", OPEN_MPI),
    Spared(f"{LOCAL} report-failed-reads", "views fails_alone storage", MPICH),
    Spared(TOGETHER, "views collective_calls", ALL, ranks=3),
    Spared(f"{TOGETHER} join-buffer", "views collective_calls", DEBIAN, TWO_PHASE, ranks=3),
    Spared("count-in-etypes", "views collective_calls", builds("openmpi-3"), without_guard=(1,)),
    Spared("copy-without-cma", "no_single_copy lethal", builds("openmpi-3", "openmpi-4")),
    Spared("wait-for-launcher", "right_files plain", builds("openmpi-4.1", "openmpi-5"), fires=True),
    # No new wait.
    Spared(LOCAL, "views beside_a_busy_rank nonblocking_collective", ALL, promise=WAIT),
    Spared(f"{LOCAL} start-alone", "views beside_a_busy_rank", LATER_ROMIOS, ROMIO, promise=WAIT),
    Spared("tell-unlocked-writes", "views request_in_a_gap", MPICH, promise=WAIT, fires=True),
    Spared(
        "count-what-is-there tell-stray-pointer",
        "views far_into_a_strided_view",
        DEBIANS_MPICH,
        ranks=1,
        promise=WAIT,
    ),
    # No lower limit.
    Spared(
        "allocate-in-place",
        "views collective_calls no_descriptors",
        DEBIAN,
        ranks=1,
        promise=LIMIT,
        fires=True,
    ),
    # One rank lacks the guard.
    Spared(TOGETHER, "views collective_calls", DEBIANS, ranks=3, promise=WHOLE, without_guard=(1,)),
    # What they cure. The reproducers of wrong data are in test_reproducers.py as well.
    Cured("keep-colons", "cured_views colon", builds("mpich-3", "mpich-4.0")),
    Cured("keep-colons", "cured_views colon", LATER_ROMIOS, ROMIO, full=True),
    Cured("accept-internal", "cured_views internal", builds("openmpi-4", "openmpi-5", "openmpi-6")),
    Cured("start-alone", "cured_views request_past_the_end", WITH_ROMIO, ROMIO),
    Cured("stop-at-end", "cured_views request_past_the_end", FROM_4_1, is_red_without=False),
    Cured("count-what-is-there", "cured_views strided_past_the_end", MPICH),
    Cured(
        "count-what-is-there",
        "cured_views strided_past_the_end cb_buffer_size=1024 cb_nodes=2 cb_config_list=*:*",
        MPICH,
    ),
    Cured("count-what-is-there", "cured_views strided_past_the_end", LATER_ROMIOS, ROMIO),
    Cured("count-what-is-there", "cured_views gathered_past_the_end", DEBIANS, ranks=3),
    Cured("report-failed-reads", "ompio-failed-read", DEBIAN, ranks=1),
    Cured("count-what-is-there", "cured_views own_pointer_past_the_end", OPEN_MPI),
    Cured("allocate-in-place", "cured_views preallocates_less", OPEN_MPI, is_red_without=False),
    Cured("copy-without-cma", "no_single_copy", DEBIAN, is_red_without=False),
    Cured("flatten-types", "mpich-miscounts-pieces", builds("mpich-4.2", "conda-mpich-5"), ranks=1),
    Cured("count-nothing", "romio-status-left-unset", DEBIANS_MPICH, ranks=1),
    Cured("find-the-end", "ompio-seeks-wrong-end", DEBIAN, ranks=1),
    Cured("lock-atomic-calls", "ompio-ignores-atomic-mode", DEBIAN),
    Cured(
        "lock-atomic-calls", "cured_views atomic_part_inside_another", FROM_4_1, ranks=3, is_red_without=False
    ),
    Cured("wait-for-aggregators", "ompio-write-returns-early", DEBIAN, ranks=3),
    Cured("read-without-sieve", "ompio-overlapping-reads", DEBIAN, ranks=3),
    Cured("join-buffer", "ompio-two-phase-buffers", DEBIAN, TWO_PHASE, ranks=3),
    Cured("count-in-etypes", "ompio-pointers-in-bytes", builds("openmpi-3"), ranks=1),
    Cured("write-without-sieve", "ompio-sieve-loses-writes", DEBIAN, ranks=3),
    Cured("finish-long-reads", "request-cut-at-2-gib", DEBIANS_MPICH, ranks=1, full=True),
    # These only tell. The job is as wrong as it was.
    Spared("tell-unlocked-writes", "views sieves_again romio_ds_write=disable", DEBIANS_MPICH, fires=True),
    Spared("tell-uneven-hints", "views last_ranks_hints romio_no_indep_rw=true", DEBIANS_MPICH, fires=True),
    Spared(
        "tell-far-offsets", "ompio-large-view-misplaces", builds("openmpi-4.0"), ranks=1, status=1, fires=True
    ),
    Spared(
        "tell-cut-requests",
        "romio-request-size-cut-to-int",
        DEBIAN,
        ROMIO,
        ranks=1,
        status=1,
        fires=True,
        full=True,
    ),
    Spared("tell-unlocked-atomics", "romio-atomic-write-unlocked", DEBIANS_MPICH, status=1, fires=True),
    Spared("tell-mixed-requests", "cured_views atomic_request", DEBIANS_MPICH, fires=True),
    Spared("tell-stray-pointer", "romio-pointer-at-block-end", DEBIANS_MPICH, ranks=1, status=1, fires=True),
    Spared("tell-external32", "romio-external32", DEBIANS_MPICH, ranks=1, status=1, fires=True),
]
