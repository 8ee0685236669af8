/* usage: awkward SCENE
 *
 * Valid jobs that a deployed guard must neither harm nor describe falsely. */
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(scene) (strcmp(argv[1], scene) == 0)

static int rank;
static int is_wrong;

static void* find_highest(void* unused) {
    unsigned long value = rank == 0 ? ULONG_MAX : 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UNSIGNED_LONG, MPI_MAX, MPI_COMM_WORLD);
    is_wrong = value != ULONG_MAX;
    return unused;
}

static void on_a_small_stack(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 24 << 10);
    is_wrong = pthread_create(&thread, &attributes, find_highest, NULL) != 0 ||
               pthread_join(thread, NULL) != 0 || is_wrong;
}

static void attach_many_regions(void) {
    static char pages[1500][8192];
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (int region = 0; region < 1500; ++region) {
        MPI_Win_attach(window, pages[region], 8);
    }
    MPI_Win_free(&window);
}

static void write_around_an_idle_rank(void) {
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    is_wrong = chdir("/");
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_at_all(file, 0, &rank, rank != 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    is_wrong = rank == 1 ? 3 : is_wrong;
}

static void write_out_of_order(void) {
    const int places[] = {2, 0, 0, 1};
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_at_all(file, (MPI_Offset)4 * places[rank], &rank, rank != 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char** argv) {
    int level = 0;
    if (IS("tools_first")) {
        MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    }
    MPI_Init_thread(&argc, &argv, IS("small_stack") ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (IS("small_stack")) {
        on_a_small_stack();
    } else if (IS("many_regions")) {
        attach_many_regions();
    } else if (IS("atomic_around_an_idle_rank")) {
        write_around_an_idle_rank();
    } else if (IS("atomic_out_of_order")) {
        write_out_of_order();
    } else if (IS("has_an_osc_setting")) {
        is_wrong = getenv("OMPI_MCA_osc") == NULL;
    } else {
        find_highest(NULL);
    }
    MPI_Finalize();
    return is_wrong;
}
