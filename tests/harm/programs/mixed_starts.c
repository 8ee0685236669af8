/* Jobs whose processes start MPI in different ways.
 *
 *   mixed_starts late_init   a thread makes a window in a session, while the ranks call MPI_Init in turn
 *   mixed_starts spawns      a process that has only a session reduces with a child that has MPI_Init */
#include "harm.h"

#ifdef MPI_SESSION_NULL
static MPI_Comm comm;
static MPI_Group group;
static MPI_Win window;
static int cell;

static void* make_a_window(void* unused) {
    usleep(300000); /* Rank 0 is through MPI_Init by then, unless that waits. */
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window);
    raise_flag("made");
    return unused;
}

static void late_init(void) {
    pthread_t thread = 0;
    pthread_create(&thread, NULL, make_a_window, NULL);
    if (rank == 1) {
        await_flag("made");
    }
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    pthread_join(thread, NULL);
    MPI_Win_post(group, 0, window);
    MPI_Win_start(group, 0, window);
    MPI_Put(&(int){7}, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    EXPECT(cell == 7);
    MPI_Win_free(&window);
    MPI_Finalize();
}

/* Whether or not the library's maximum is right, both must get the same. */
static void reduce_with(MPI_Comm other, int is_child) {
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Offset found[2] = {0};
    MPI_Intercomm_merge(other, is_child, &both);
    MPI_Allreduce(&(MPI_Offset){is_child ? 1 : -1}, found + is_child, 1, MPI_OFFSET, MPI_MAX, both);
    MPI_Allgather(MPI_IN_PLACE, 1, MPI_OFFSET, found, 1, MPI_OFFSET, both);
    EXPECT(found[0] == found[1]);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&other);
}

int main(int argc, char** argv) {
    MPI_Comm other = MPI_COMM_NULL;
    words = argv;
    if (has_word("child")) {
        MPI_Init(&argc, &argv);
        MPI_Comm_get_parent(&other);
        reduce_with(other, 1);
        return MPI_Finalize();
    }
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "mixed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (has_word("spawns")) {
        MPI_Comm_spawn(argv[0], (char*[]){"child", NULL}, 1, MPI_INFO_NULL, 0, comm, &other,
                       MPI_ERRCODES_IGNORE);
        reduce_with(other, 0);
    } else {
        late_init();
    }
    say("done");
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
}
#endif
