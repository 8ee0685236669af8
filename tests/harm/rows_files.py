"""The mends of MPI-IO."""

from table import ALL, DEBIANS, MPICH, OPEN_MPI, WITH_ROMIO, Cured, Promise, Spared, builds

WAIT, LIMIT, WHOLE = Promise.WAIT, Promise.LIMIT, Promise.WHOLE
WRITES = "finish-writes report-lost-writes fail-at-exit"
FILES = f"{WRITES} private-semaphore"

DEBIAN = builds("debian-openmpi")
BEFORE_5 = builds("openmpi-3", "openmpi-4")
FROM_4 = builds("openmpi-4", "openmpi-5", "openmpi-6")
FROM_4_1 = builds("openmpi-4.1", "openmpi-5", "openmpi-6")
LATER_ROMIOS = builds("openmpi-4.1", "openmpi-5")
ROMIO = {"OMPI_MCA_io": "^ompio"}
# One build of Open MPI stands for the others' ROMIO in the default run. 5.0.11's ignores these rows' hints.
OTHER_ROMIOS = builds("openmpi-3", "conda-openmpi-4", "openmpi-5.0.0")
# Not for Intel MPI, whose nonblocking write is over, or has failed, when it returns.
TOLD_LATER = "cured_files told_later sync nonblocking nonblocking_collective"
UNREPORTED = {"RMAGUARD_DISABLE": "report-lost-writes"}
IN_ROUNDS = "cb_buffer_size=2048"
EACH_AN_AGGREGATOR = "cb_nodes=2 cb_config_list=*:*"
AS_IF_WITH_HDF5 = ("-Wl,--defsym=H5open=main",)


def under_romio(kind, mends, job, full=False, **more):
    return [
        kind(mends, job, MPICH, full=full, **more),
        kind(mends, job, DEBIAN, ROMIO, full=full, **more),
        kind(mends, job, OTHER_ROMIOS, ROMIO, full=True, **more),
    ]


def gathering(algorithm):
    return {"OMPI_MCA_fcoll": algorithm, "OMPI_MCA_io_ompio_bytes_per_agg": "2048"}


ROWS = [
    # The same outcome.
    Spared("lock-atomic-calls", "right_files recovery atomic split", DEBIAN, fires=True),
    Spared(WRITES, "right_files recovery independent collective split", BEFORE_5 + MPICH),
    Spared(WRITES, "right_files recovery midway independent collective split", BEFORE_5 + MPICH, full=True),
    # Unguarded, 5.0.11 hangs in the close that follows a failed split write.
    Spared(WRITES, "right_files recovery independent collective", builds("openmpi-5", "openmpi-6")),
    Spared(
        WRITES,
        "right_files recovery midway independent collective",
        builds("openmpi-5", "openmpi-6"),
        full=True,
    ),
    Spared(WRITES, "right_files recovery independent collective split", WITH_ROMIO, ROMIO, full=True),
    Spared(WRITES, "right_files recovery midway nonblocking", MPICH + builds("openmpi-3", "openmpi-4.0")),
    Spared(WRITES, "right_files recovery independent", DEBIANS, libraries=AS_IF_WITH_HDF5),
    *under_romio(Spared, WRITES, "right_files until_full"),
    Spared(WRITES, "right_files halved_sieve", builds("mpich-4", "mpich-5"), preload="faulty_storage"),
    *under_romio(Spared, WRITES, f"right_files gathered {IN_ROUNDS}"),
    *under_romio(Spared, WRITES, f"right_files gathered {IN_ROUNDS} {EACH_AN_AGGREGATOR}", full=True),
    Spared(WRITES, "right_files gathered from_the_start", BEFORE_5, {"OMPI_MCA_fcoll": "two_phase"}),
    Spared(WRITES, "right_files stops_at_short_count", BEFORE_5),
    Spared(WRITES, "right_files superseded", DEBIAN),
    Spared(WRITES, "right_files multiple file_for_each_thread", FROM_4_1 + MPICH),
    Spared(WRITES, "right_files own_descriptor", DEBIANS),
    Spared(
        WRITES,
        "right_files failing_side_file",
        DEBIAN,
        {"OMPI_MCA_sharedfp": "lockedfile"},
        preload="faulty_storage",
    ),
    Spared("private-semaphore", "right_files plain", OPEN_MPI, fires=True),
    # No new wait.
    Spared(FILES, "right_files late_rank independent collective nonblocking", OPEN_MPI, promise=WAIT),
    *under_romio(
        Spared,
        WRITES,
        "right_files late_rank independent collective sync romio_cb_write=disable",
        promise=WAIT,
    ),
    Spared(FILES, "right_files refused_open", FROM_4_1, promise=WAIT),
    Spared(FILES, "right_files dies_alone", DEBIAN, promise=WAIT, status=7),
    # No lower limit.
    Spared(FILES, "right_files resources", ALL, promise=LIMIT),
    # One rank lacks the guard.
    Spared(FILES, "right_files plain", DEBIANS, promise=WHOLE, without_guard=(1,)),
    Spared(FILES, "right_files plain", ALL, promise=WHOLE, without_guard=(0,), full=True),
    Spared(WRITES, f"right_files gathered {IN_ROUNDS}", MPICH, promise=WHOLE, without_guard=(1,), full=True),
    # What they cure.
    Cured("finish-writes", "cured_files short_writes", BEFORE_5, preload="faulty_storage"),
    Cured("finish-writes", "cured_files lock_after_failure", MPICH),
    Cured("finish-writes", "cured_files lock_after_failure", LATER_ROMIOS, ROMIO, full=True),
    *under_romio(Cured, "finish-writes", f"cured_files rounds at_write {IN_ROUNDS}", is_red_without=False),
    *under_romio(
        Cured,
        "finish-writes",
        f"cured_files rounds at_write {IN_ROUNDS} {EACH_AN_AGGREGATOR}",
        is_red_without=False,
    ),
    Cured("finish-writes", "cured_files told_at_once split", OPEN_MPI, is_red_without=False),
    Cured(
        "finish-writes report-lost-writes",
        "cured_files rounds at_sync",
        FROM_4,
        gathering("vulcan"),
        is_red_without=False,
    ),
    Cured("report-lost-writes", "cured_files told_at_once independent", BEFORE_5),
    Cured("report-lost-writes", "cured_files told_later midway collective", BEFORE_5),
    Cured("report-lost-writes", TOLD_LATER, FROM_4),
    Cured("report-lost-writes", TOLD_LATER, MPICH, hangs_without=True),
    Cured("report-lost-writes", "cured_files failed_close", OPEN_MPI, preload="faulty_storage"),
    Cured(
        "report-lost-writes",
        "cured_files failed_close",
        WITH_ROMIO,
        ROMIO,
        preload="faulty_storage",
        full=True,
    ),
    Cured("report-lost-writes", "cured_files many_files", DEBIAN, full=True),
    Cured("fail-at-exit", "cured_files never_told", DEBIAN),
    Cured("fail-at-exit", "cured_files never_told", OPEN_MPI, UNREPORTED, full=True),
    Cured("fail-at-exit", "cured_files never_told", MPICH, UNREPORTED, hangs_without=True, full=True),
    Cured("private-semaphore", "cured_files foreign_semaphore", OPEN_MPI, is_exposed=False),
    Cured(
        "private-semaphore", "cured_files foreign_semaphore taken", OPEN_MPI, is_red_without=False, full=True
    ),
]
