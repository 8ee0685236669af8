/* Rank 0 makes the calls that the arguments describe, each as FLAVOR,CALL,REDUCTION,TYPE,COUNT,TIMES, and
 * rank 1 prints a digest of what each has left. The operands differ in sign. "abort" and "kill" end the job
 * there. */
#include <complex.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 1024 };
#define IS(word, name) (strcmp(word, name) == 0)
#define NAMED(name) IS(word, #name) ? MPI_##name:

static MPI_Op reduction_named(const char* word) {
    return NAMED(SUM) NAMED(MAX) NAMED(MIN) NAMED(LAND) NAMED(LXOR) NAMED(BOR) MPI_REPLACE;
}

static MPI_Datatype type_named(const char* word) {
    return NAMED(INT) NAMED(UNSIGNED) NAMED(INT64_T) NAMED(UINT64_T) NAMED(OFFSET) NAMED(DOUBLE)
        MPI_C_FLOAT_COMPLEX;
}

static void fill(void* memory, MPI_Datatype type, int value) {
    for (int index = 0; index < ROOM / 8; ++index) {
        if (type == MPI_DOUBLE) {
            ((double*)memory)[index] = value;
        } else if (type == MPI_C_FLOAT_COMPLEX) {
            ((float complex*)memory)[index] = (float)value + 2 * I;
        } else if (type == MPI_INT || type == MPI_UNSIGNED) {
            ((int*)memory)[index] = value;
        } else {
            ((long long*)memory)[index] = value;
        }
    }
}

__attribute__((noinline)) static void add_forces(const char* call, const void* sent, int count,
                                                 MPI_Datatype type, MPI_Op op, MPI_Win window) {
    static char fetched[ROOM];
    if (IS(call, "accumulate")) {
        MPI_Accumulate(sent, count, type, 1, 0, count, type, op, window); /* the first call */
    } else if (IS(call, "get_accumulate")) {
        MPI_Get_accumulate(sent, count, type, fetched, count, type, 1, 0, count, type, op, window);
    } else {
        MPI_Fetch_and_op(sent, fetched, type, 1, 0, op, window);
    }
    MPI_Win_flush(1, window);
}

static void step(char* words, int rank) {
    static _Alignas(4096) char own[ROOM];
    static _Alignas(8) char sent[ROOM];
    const char* flavor = strtok(words, ",");
    const char* call = strtok(NULL, ",");
    MPI_Op op = reduction_named(strtok(NULL, ","));
    MPI_Datatype type = type_named(strtok(NULL, ","));
    const int count = (int)strtol(strtok(NULL, ","), NULL, 10);
    const long times = strtol(strtok(NULL, ","), NULL, 10);
    char* memory = own;
    MPI_Win window = MPI_WIN_NULL;
    if (IS(flavor, "create")) {
        MPI_Win_create(own, ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else if (IS(flavor, "allocate")) {
        MPI_Win_allocate(ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    } else {
        MPI_Win_allocate_shared(ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    }
    memset(memory, 0, ROOM);
    fill(memory, type, 6);
    fill(sent, type, rank == 0 ? -7 : 6);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window);
    for (long time = 0; time < times; ++time) {
        if (IS(call, "allreduce")) {
            MPI_Allreduce(sent, memory, count, type, op, MPI_COMM_WORLD);
        } else if (rank == 0) {
            add_forces(call, sent, count, type, op, window);
        }
    }
    MPI_Win_unlock_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
    unsigned digest = 0;
    for (int index = 0; index < ROOM; ++index) {
        digest = 31 * digest + (unsigned char)memory[index];
    }
    if (rank == 1) {
        printf("%u\n", digest);
    }
    MPI_Win_free(&window);
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int index = 1; index < argc; ++index) {
        if (IS(argv[index], "abort")) {
            MPI_Abort(MPI_COMM_WORLD, 7);
        } else if (IS(argv[index], "kill")) {
            raise(SIGKILL);
        }
        step(argv[index], rank);
    }
    return MPI_Finalize();
}
