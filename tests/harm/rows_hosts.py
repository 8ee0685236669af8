"""The mends for jobs on several hosts. test_across_hosts.py shows the hangs that they cure."""

from table import Cured, Promise, Spared, builds

from rmaguard.mpi.families.openmpi import FORCE_OFI

DEBIAN, DEBIAN_MPICH, OPEN_MPI_5 = builds("debian-openmpi"), builds("debian-mpich"), builds("openmpi-5.0.11")

OVER_OFI = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
ZEROED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_PERTURB_": "255"}
UNEVENLY = {"ranks": 4, "hosts": 3}

ROWS = [
    Cured("admit-pt2pt", "hosts put_and_get create", DEBIAN, hosts=2),
    Cured("admit-pt2pt", "hosts nested dynamic", DEBIAN, ranks=4, hosts=2, full=True),
    Spared("admit-pt2pt", "hosts put_and_get create", DEBIAN),
    Spared("admit-pt2pt", "hosts multiple falls_back", DEBIAN, hosts=2),
    Spared("admit-pt2pt", "hosts falls_back", DEBIAN, {"OMPI_MCA_osc": "rdma,sm"}, hosts=2, full=True),
    Spared("admit-pt2pt", "hosts falls_back", DEBIAN, hosts=2, promise=Promise.WHOLE, without_guard=(1,)),
    # The head count reads marks from another host, and finds that one is missing there.
    Cured("compare-by-sign", "agreement in_the_job cured", OPEN_MPI_5, ranks=4, hosts=2),
    Cured("compare-by-sign", "agreement in_the_job cured", DEBIAN + OPEN_MPI_5, ranks=9, hosts=2, full=True),
    Spared(
        "compare-by-sign",
        "agreement in_the_job",
        DEBIAN + OPEN_MPI_5,
        hosts=2,
        promise=Promise.WHOLE,
        without_guard=(1,),
        full=True,
    ),
    Cured(
        "match-posts",
        "epochs early_post create",
        builds("debian-mpich", "conda-mpich-5"),
        ranks=3,
        hosts=2,
        is_red_without=False,
        full=True,
    ),
    Cured("set-own-unit", "rdma-own-unit-unset", OPEN_MPI_5, ZEROED_HEAP, hosts=2),
    Spared("set-own-unit", "hosts units_differ", OPEN_MPI_5, ZEROED_HEAP, hosts=2, fires=True),
    Spared("set-own-unit", "hosts units_differ", DEBIAN + OPEN_MPI_5, full=True),
    Cured("map-each-rank", "rdma-uneven-nodes", DEBIAN, **UNEVENLY),
    Cured("map-each-rank", "outcomes repertoire dynamic", DEBIAN, FORCE_OFI, **UNEVENLY, full=True),
    Cured("map-each-rank", "outcomes repertoire create", DEBIAN, FORCE_OFI, ranks=6, hosts=4, full=True),
    Spared("map-each-rank", "hosts put_and_get create", DEBIAN, FORCE_OFI, ranks=5, hosts=3, full=True),
    Cured("answer-in-finalize", "hosts late_sender", DEBIAN_MPICH, hosts=2, is_red_without=False),
    Spared("answer-in-finalize", "hosts signals_to_the_end", DEBIAN_MPICH),
    Spared(
        "deliver-small-puts",
        "waits puts_and_gets create",
        builds("conda-mpich-5"),
        OVER_OFI,
        hosts=2,
        promise=Promise.WAIT,
        fires=True,
    ),
    Cured("complete-at-once", "waits put_with_gaps create", builds("mpich-4.2"), OVER_OFI, hosts=2),
    Spared(
        "complete-at-once",
        "waits puts_that_are_right create",
        builds("mpich-4.2"),
        OVER_OFI,
        hosts=2,
        promise=Promise.WAIT,
    ),
    Spared(
        "complete-at-once",
        "waits request_of_a_derived_type create",
        builds("conda-mpich-5"),
        OVER_OFI,
        hosts=2,
        promise=Promise.WAIT,
        full=True,
    ),
]
