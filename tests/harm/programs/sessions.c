/* Starts MPI through a session as often as its argument says. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    int failed = argc < 2;
#ifdef MPI_SESSION_NULL
    for (long left = failed ? 0 : strtol(argv[1], NULL, 10); left > 0; --left) {
        MPI_Session session = MPI_SESSION_NULL;
        MPI_Group all = MPI_GROUP_NULL;
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Win window = MPI_WIN_NULL;
        int* cell = NULL;
        int rank = 0;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
        MPI_Comm_create_from_group(all, "harm", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Win_allocate(64, 4, MPI_INFO_NULL, comm, &cell, &window);
        MPI_Win_post(all, 0, window);
        MPI_Win_start(all, 0, window);
        MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        failed |= *cell != 1 - rank;
        dprintf(1, "rank %d: has %d\n", rank, *cell);
        MPI_Win_free(&window);
        MPI_Comm_free(&comm);
        MPI_Group_free(&all);
        MPI_Session_finalize(&session);
    }
#else
    (void)argv;
#endif
    return failed;
}
