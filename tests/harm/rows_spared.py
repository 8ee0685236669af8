"""Jobs that did not need a mend, or not where they call it."""

from table import (
    ALL,
    DEBIANS,
    EMULATED,
    EVERY_MEND,
    MPICH,
    OPEN_MPI,
    PT2PT,
    UCX,
    WITH_PT2PT,
    WITH_UCX,
    Promise,
    Spared,
    builds,
)

WAIT, LIMIT, WHOLE = Promise.WAIT, Promise.LIMIT, Promise.WHOLE
DEBIAN = builds("debian-openmpi")
WITH_ATOMICS = builds("openmpi-4.1", "openmpi-5", "openmpi-6")
# Open MPI 3 has only osc/pt2pt for a created window, and MPICH crashes or hangs in these threads by itself.
WITH_THREADS = builds("openmpi-4", "openmpi-5", "openmpi-6")
WITH_SPAWN = builds("debian-openmpi", "openmpi-5.0.11")
WITH_NO_LOCKS = builds("openmpi-5.0.0")
REDUCTIONS = "compare-by-sign wrap-sums"
OVER_TCP = {"OMPI_MCA_btl": "self,tcp"}
NO_DEV_SHM = {"preload": "no_dev_shm", "settings": {"TMPDIR": "$PWD"}}

ROWS = [
    # The same outcome.
    Spared(EVERY_MEND, "outcomes repertoire", ALL),
    Spared(EVERY_MEND, "outcomes repertoire create", ALL),
    Spared(EVERY_MEND, "outcomes repertoire dynamic", ALL, full=True),
    Spared(EVERY_MEND, "outcomes repertoire shared", ALL, full=True),
    Spared(EVERY_MEND, "outcomes threads repertoire create", WITH_THREADS),
    Spared("fetch-by-accumulate plain-bounds finish-fetches", "outcomes repertoire", WITH_UCX, UCX),
    Spared("drop-nocheck plain-bounds copy-through-buffer", "outcomes repertoire create", WITH_PT2PT, PT2PT),
    Spared("swap-under-lock split-pairs fetch-whole-pair fetch-as-bytes", "outcomes errors create", ALL),
    Spared("swap-under-lock avoid-wrong-atomics", "outcomes one_variable fetch create", DEBIAN),
    Spared("compare-by-sign wrap-sums", "outcomes election", WITH_ATOMICS),
    Spared("wrap-sums", "outcomes narrow_sums", WITH_ATOMICS),
    Spared("split-pairs", "outcomes pairs_into_a_vector", builds("openmpi-4", "openmpi-5", "openmpi-6")),
    Spared("step-in-pairs", "outcomes vectors", OPEN_MPI, ranks=1),
    Spared("flush-each-lock", "outcomes multiple flush_beside_unlock create", WITH_ATOMICS, fires=True),
    Spared(
        "split-by-job refuse-unshared-window", "outcomes neighbours", builds("mpich-3", "mpich-5"), ranks=1
    ),
    Spared("lone-window", "cures lone_window", builds("debian-openmpi"), {"OMPI_MCA_osc": "^ucx"}),
    Spared("close-empty-epoch", "cures empty_epoch", WITH_ATOMICS),
    Spared("drop-no-locks", "cures without_locks", builds("openmpi-5", "openmpi-6")),
    Spared("query-first-part", "cures first_part", builds("openmpi-5", "openmpi-6")),
    Spared(
        "drop-noncontig",
        "cures exact_parts whole_pages",
        DEBIAN,
        {"RMAGUARD_ENABLE": "drop-noncontig"},
        fires=True,
    ),
    Spared("exact-base refuse-dead-window", "outcomes repertoire dynamic", builds("debian-mpich")),
    Spared(
        "reserve-pages",
        "outcomes repertoire shared",
        DEBIANS,
        {"RMAGUARD_ENABLE": "reserve-pages"},
        fires=True,
    ),
    Spared(
        "keep-session",
        "sessions 1",
        builds("openmpi-5", "openmpi-6", "mpich-4", "mpich-5"),
        {"RMAGUARD_ENABLE": "keep-session"},
        fires=True,
    ),
    Spared(
        "tolerate-enoent session-parents retry-fallocate",
        "paths own_files",
        DEBIAN,
        ranks=1,
        preload="interrupted_once",
    ),
    Spared("comma-free-tmpdir", "paths own_tmpdir", DEBIAN, {"TMPDIR": "$PWD/a,b"}, fires=True),
    # No new wait.
    Spared(EVERY_MEND, "waits local_calls shared", ALL, promise=WAIT),
    Spared("drop-nocheck test-with-progress", "waits local_calls shared nocheck", OPEN_MPI, promise=WAIT),
    Spared("match-posts", "waits local_calls create", MPICH, promise=WAIT),
    Spared(
        "complete-at-once",
        "waits request_of_a_derived_type create",
        builds("mpich", "openmpi-4.0"),
        promise=WAIT,
    ),
    Spared(
        "drain-before-free",
        "waits puts_and_gets create",
        builds("openmpi-5", "openmpi-6"),
        promise=WAIT,
        fires=True,
    ),
    Spared(
        "finish-emulated-transfers",
        "outcomes replace_in_pairs create",
        DEBIAN,
        {**UCX, "RMAGUARD_DISABLE": "plain-bounds"},
    ),
    Spared("finish-emulated-transfers", "waits puts_and_gets create", WITH_UCX, UCX, promise=WAIT),
    Spared("drop-nocheck", "waits puts_and_gets create nocheck", WITH_PT2PT, PT2PT, promise=WAIT),
    Spared("drop-nocheck", "waits two_locks create nocheck", WITH_PT2PT, PT2PT, ranks=3, promise=WAIT),
    Spared("unlock-after-flush", "waits two_locks create", WITH_PT2PT, PT2PT, ranks=3, promise=WAIT),
    Spared(
        "poll-with-progress",
        "waits many_requests create",
        builds("openmpi-5.0.11", "openmpi-6"),  # On 5.0.0 it hangs unguarded.
        UCX,
        promise=WAIT,
    ),
    Spared(
        "finish-fetches",
        "waits fetch_under_exclusive_lock create",
        builds("openmpi-5", "openmpi-6"),
        UCX,
        promise=WAIT,
    ),
    Spared(
        "avoid-wrong-atomics", "waits origin_computes create", WITH_ATOMICS, EMULATED, ranks=3, promise=WAIT
    ),
    Spared(
        "avoid-wrong-atomics",
        "waits origin_computes create max",
        WITH_ATOMICS,
        EMULATED,
        ranks=3,
        promise=WAIT,
        fires=True,
    ),
    Spared(EVERY_MEND, "outcomes fails_alone", ALL, promise=WAIT, status=7),
    Spared("fail-together", "outcomes fails_alone oversized", OPEN_MPI, promise=WAIT, status=7),
    # No lower limit.
    Spared(EVERY_MEND, "limits all_but_windows", ALL, promise=LIMIT),
    Spared(EVERY_MEND, "limits windows create", DEBIAN, promise=LIMIT),
    Spared(EVERY_MEND, "limits windows", ALL, promise=LIMIT, full=True),
    Spared("unique-names early-unlink", "limits descriptors create", DEBIAN, promise=LIMIT, fires=True),
    Spared("teardown-gate", "limits descriptors", DEBIAN, **NO_DEV_SHM, promise=LIMIT, fires=True),
    Spared("raise-descriptor-limit", "limits descriptors shared", DEBIAN, promise=LIMIT),
    # Atomics that a mend reroutes hold against those that it does not.
    Spared("avoid-wrong-atomics", "agreement beside_a_swap create", DEBIAN, ranks=3, fires=True),
    Spared("avoid-wrong-atomics", "agreement beside_a_swap several dynamic", DEBIAN, ranks=3, fires=True),
    Spared("avoid-wrong-atomics", "agreement beside_a_swap several create", DEBIAN, ranks=3, full=True),
    Spared("avoid-wrong-atomics", "agreement beside_a_long_one create", WITH_ATOMICS, ranks=3, fires=True),
    # One rank differs from the others.
    Spared("admit-pt2pt", "agreement tries_a_window first_multiple", DEBIAN, OVER_TCP, promise=WHOLE),
    Spared("admit-pt2pt", "agreement tries_a_window first_chooses", DEBIAN, OVER_TCP, promise=WHOLE),
    Spared(REDUCTIONS, "agreement with_a_child stripped attributes", DEBIAN, ranks=1),
    # A spawned job lacks the guard.
    Spared(REDUCTIONS, "agreement with_a_child stripped", WITH_SPAWN, ranks=1, promise=WHOLE),
    Spared(
        REDUCTIONS, "agreement with_a_child stripped alone nonblocking", WITH_SPAWN, promise=WHOLE, full=True
    ),
    # One rank lacks the guard.
    Spared(
        "drop-no-locks", "agreement gives_up_locks create", WITH_NO_LOCKS, promise=WHOLE, without_guard=(1,)
    ),
    Spared(
        "drop-no-locks",
        "agreement gives_up_locks create",
        WITH_NO_LOCKS,
        UCX,
        promise=WHOLE,
        without_guard=(1,),
        fires=True,
    ),
    Spared(EVERY_MEND, "outcomes wildcard create", ALL, promise=WHOLE, without_guard=(1,)),
    Spared(EVERY_MEND, "outcomes wildcard create", ALL, promise=WHOLE, without_guard=(0,), full=True),
    Spared(
        EVERY_MEND, "outcomes wildcard", WITH_ATOMICS, ranks=7, promise=WHOLE, without_guard=(1,), full=True
    ),
    Spared("compare-by-sign wrap-sums", "outcomes election", DEBIAN, promise=WHOLE, without_guard=(0,)),
    Spared(
        "fail-together",
        "outcomes fails_alone oversized",
        DEBIAN,
        promise=WHOLE,
        without_guard=(1,),
        status=7,
        full=True,
    ),
]
