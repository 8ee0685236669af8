/* Sets off two mends wherever they are on: drop-no-locks with a hint, and complete-at-once with an MPI_Rput
 * of pieces to a window of osc/rdma. */
#include <mpi.h>
#include <stddef.h>

int main(void) {
    static long cells[2];
    const long values[3] = {0};
    int own = 0;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Datatype pieces = MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Type_vector(2, 1, 2, MPI_LONG, &pieces);
    MPI_Type_commit(&pieces);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, info, MPI_COMM_WORLD, &window);
    MPI_Win_free(&window);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    MPI_Rput(values, 1, pieces, 1 - own, 0, 2, MPI_LONG, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
