"""For each mend, a job in which it fires."""

from pathlib import Path

from table import DEBIANS, EMULATED, OPEN_MPI, PT2PT, UCX, WITH_PT2PT, WITH_UCX, Cured, Spared, builds

DEBIAN = builds("debian-openmpi")
DEBIAN_MPICH = builds("debian-mpich")
OPEN_MPI_4_0 = builds("openmpi-4.0")
OPEN_MPI_4_1 = builds("openmpi-4.1")
OPEN_MPI_5 = builds("openmpi-5")
BEFORE_6 = builds("openmpi-3", "openmpi-4", "openmpi-5")
FROM_5 = builds("openmpi-5", "openmpi-6")
WITH_AVX = OPEN_MPI_4_1 + FROM_5 if " avx" in Path("/proc/cpuinfo").read_text() else ()


def enabling(mend):
    return {"RMAGUARD_ENABLE": mend}


BY_JOB = enabling("split-by-job")

ROWS = [
    Cured("lone-window", "cures lone_window", DEBIAN, ranks=1),
    Cured("lone-window", "cures threads lone_window dynamic", DEBIAN),
    Cured("lone-window", "cures multiple lone_window", DEBIAN, {"OMPI_MCA_osc": "^ucx"}, is_exposed=False),
    Cured("close-empty-epoch", "cures empty_epoch twice", OPEN_MPI_4_0),
    Cured("compare-by-sign", "cures reductions", OPEN_MPI),
    Cured("compare-by-sign", "cures highest_offset", DEBIAN, {"RMAGUARD_WHOLE_JOB": "0"}),
    Cured("wrap-sums", "cures sums_that_wrap", WITH_AVX),
    Cured("avoid-wrong-atomics", "cures threads short_accumulates create", OPEN_MPI_4_1 + FROM_5),
    Cured("swap-under-lock", "cures threads swaps", DEBIAN + OPEN_MPI_4_0),
    Cured("swap-under-lock", "cures swaps self create", DEBIAN),
    Cured("swap-under-lock", "cures swaps device", DEBIAN, preload="device_memory"),
    Cured("swap-under-lock", "cures swaps narrow", OPEN_MPI_4_1, UCX),
    Cured("swap-under-lock", "outcomes one_variable", DEBIAN),
    Cured("fetch-by-accumulate", "cures fetch_of_a_complex_sum", WITH_UCX, UCX),
    Cured("split-pairs", "cures pairs shared", OPEN_MPI),
    Cured("split-pairs", "cures threads pairs create", OPEN_MPI_4_0 + OPEN_MPI_4_1 + FROM_5),
    Cured("split-pairs", "cures pairs", builds("openmpi-4.1", "openmpi-5.0.11", "openmpi-6"), UCX),
    Cured("split-pairs", "cures pairs", builds("openmpi-5.0.0"), UCX, is_red_without=False),
    Cured("split-pairs", "cures refused_pairs create", DEBIAN, PT2PT),
    Cured("plain-bounds", "cures odd_bounds", builds("openmpi-4.1", "openmpi-5"), UCX),
    Cured("plain-bounds", "cures odd_bounds create", WITH_PT2PT, PT2PT),
    Spared("tell-long-fetches", "pt2pt-long-fetch-misplaces", WITH_PT2PT, PT2PT, status=1, fires=True),
    Cured("step-in-pairs", "cures threads backwards", OPEN_MPI, ranks=1),
    Cured("copy-through-buffer", "cures resized_to_strided", OPEN_MPI_4_0),
    Cured("drop-no-locks", "cures without_locks", builds("openmpi-5.0.0"), UCX),
    Cured("query-first-part", "cures first_part", OPEN_MPI_5, UCX),
    Cured("fail-together", "cures oversized", OPEN_MPI),
    Cured("reserve-pages", "cures resident_pages", DEBIANS, enabling("reserve-pages")),
    Cured("drop-noncontig", "cures exact_parts", BEFORE_6, enabling("drop-noncontig")),
    Cured("refuse-dead-window", "cures no_dead_window", builds("debian-mpich", "mpich-5")),
    Cured("keep-session", "sessions 3", DEBIAN_MPICH, enabling("keep-session")),
    Cured("drop-nocheck", "epochs second_unchecked_post shared", OPEN_MPI),
    Cured("drop-nocheck", "epochs long_unchecked_puts create", WITH_PT2PT, PT2PT, is_red_without=False),
    Cured(
        "unlock-after-flush",
        "epochs overlapping_locks create",
        WITH_PT2PT,
        PT2PT,
        ranks=3,
        is_red_without=False,
    ),
    Cured("flush-each-lock", "epochs flush_of_all create", DEBIAN + FROM_5, EMULATED),
    Cured("poll-with-progress", "epochs polling shared", OPEN_MPI),
    Cured("test-with-progress", "epochs polling shared test", OPEN_MPI),
    Cured(
        "finish-emulated-transfers",
        "epochs thousands_of_requests create",
        OPEN_MPI_4_1,
        UCX,
        is_red_without=False,
    ),
    Cured("finish-fetches", "epochs fetch_then_accumulate create", FROM_5, UCX, is_red_without=False),
    Cured("complete-at-once", "epochs strided_request create", OPEN_MPI_4_0, is_red_without=False),
    Cured("complete-at-once", "epochs strided_request dynamic", OPEN_MPI_4_1, UCX, is_red_without=False),
    Cured("complete-at-once", "waits request_of_a_derived_type create strided", DEBIAN_MPICH),
    Cured("exact-base", "cures unaligned_base", DEBIAN_MPICH),
    Cured(
        "match-posts", "epochs early_post create", builds("mpich-4", "mpich-5"), ranks=3, is_red_without=False
    ),
    Cured("fetch-whole-pair", "cures fetch_of_a_pair", builds("mpich-3", "mpich-5")),
    Cured("fetch-as-bytes", "cures long_fetch_of_pairs create", builds("mpich-5")),
    Cured("refuse-unshared-window", "outcomes neighbours sharing refused", builds("mpich-3"), ranks=1),
    Cured("split-by-job", "outcomes neighbours sharing", builds("mpich-3"), BY_JOB, ranks=1),
    Cured(
        "split-by-job", "outcomes neighbours sharing", builds("mpich-5"), BY_JOB, ranks=1, is_exposed=False
    ),
    Cured(
        "session-parents retry-fallocate tolerate-enoent",
        "paths session_files",
        DEBIAN,
        ranks=1,
        preload="interrupted_once",
    ),
    Cured(
        "raise-descriptor-limit", "paths highest_limit", DEBIAN, enabling("raise-descriptor-limit"), ranks=1
    ),
]
