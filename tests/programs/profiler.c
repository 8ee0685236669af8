/* A PMPI profiler. It counts the call that a mend reroutes, and the one that the mend makes in its place. */
#include <mpi.h>
#include <stdio.h>

static int swaps;
static int accumulates;

int MPI_Compare_and_swap(const void* origin, const void* compared, void* result, MPI_Datatype type, int rank,
                         MPI_Aint place, MPI_Win window) {
    ++swaps;
    return PMPI_Compare_and_swap(origin, compared, result, type, rank, place, window);
}

int MPI_Get_accumulate(const void* origin, int origin_count, MPI_Datatype origin_type, void* result,
                       int result_count, MPI_Datatype result_type, int rank, MPI_Aint place, int count,
                       MPI_Datatype type, MPI_Op op, MPI_Win window) {
    ++accumulates;
    return PMPI_Get_accumulate(origin, origin_count, origin_type, result, result_count, result_type, rank,
                               place, count, type, op, window);
}

int MPI_Finalize(void) {
    fprintf(stderr, "profiled %d swaps and %d accumulates\n", swaps, accumulates);
    return PMPI_Finalize();
}
