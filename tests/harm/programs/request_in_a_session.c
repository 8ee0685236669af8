/* Without MPI_COMM_WORLD, it makes a datatype while a collective request still needs that of its buffer. */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef MPI_SESSION_NULL
static int rank;

static int writes_wrongly(MPI_Comm comm) {
    enum { records = 8 };
    int place = 0;
    int values[4 * records];
    int expected[3 * records];
    int found[3 * records] = {0};
    MPI_Datatype types[5];
    MPI_Comm_rank(comm, &rank);
    MPI_Type_contiguous(2, MPI_INT, types);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){12, 4}, (MPI_Datatype[]){MPI_INT, types[0]},
                           types + 1);
    MPI_Type_create_resized(types[1], 0, 16, types + 2);
    MPI_Type_vector(records, 3, 6, MPI_INT, types + 3);
    MPI_Type_commit(types + 2);
    MPI_Type_commit(types + 3);
    for (int index = 0; index < 4 * records; ++index) {
        values[index] = 1000 * rank + index;
    }
    MPI_Pack(values, records, types[2], expected, sizeof expected, &place, comm);

    MPI_File file = MPI_FILE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_open(comm, "session.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 12L * rank, MPI_INT, types[3], "native", MPI_INFO_NULL);
    MPI_File_iwrite_at_all(file, 0, values, records, types[2], &request);
    MPI_Type_contiguous(7, MPI_INT, types + 4);
    MPI_Type_commit(types + 4);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    const long held = mallinfo().uordblks;
    for (int round = 0; round < 500; ++round) {
        MPI_File_iwrite_at_all(file, 0, values, records, types[2], &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    dprintf(1, "rank %d: the heap %s\n", rank, mallinfo().uordblks - held > 500 * 400 ? "grows" : "stays");
    MPI_File_sync(file);
    MPI_Barrier(comm);
    MPI_File_sync(file);
    MPI_File_read_at(file, 0, found, 3 * records, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    for (int index = 0; index < 5; ++index) {
        MPI_Type_free(types + index);
    }
    return memcmp(found, expected, sizeof found) != 0;
}

int main(void) {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Init(NULL, NULL);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "harm", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Finalize();
    const int is_wrong = writes_wrongly(comm);
    dprintf(1, "rank %d: %s\n", rank, is_wrong ? "wrong" : "right");
    MPI_Comm_free(&comm);
    MPI_Group_free(&all);
    MPI_Session_finalize(&session);
    return is_wrong;
}
#endif
