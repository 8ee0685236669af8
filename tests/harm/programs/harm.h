/* What the programs of the harm suite share. Each is a list of scenes, run as
 *
 *   PROGRAM [threads|multiple] SCENE [FLAVOR] [WORD...]
 *
 * `multiple` asks for MPI_THREAD_MULTIPLE. `threads` also plays the scene in two threads at once, on small
 * stacks. The job aborts with 1 when a rank finds something wrong. */
#pragma once

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SCALE
#define SCALE 1
#endif

enum { window_bytes = SCALE << 17, most_ranks = 8 };

struct Scene {
    const char* name;
    void (*play)(MPI_Comm);
};

static int rank;
static int ranks;
static char** words;

/* One write, so that the lines of the ranks never mix. */
__attribute__((format(printf, 1, 2))) static void say(const char* format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments); /* NOLINT: the list has been started */
    va_end(arguments);
    dprintf(STDOUT_FILENO, "rank %d: %s\n", rank, line);
}

/* A library that has got something wrong may go on to hang. */
#define EXPECT(condition) \
    ((condition) ? (void)0 : (void)(say("WRONG: %s", #condition), MPI_Abort(MPI_COMM_WORLD, 1)))

static inline int has_word(const char* word) {
    char** place = words;
    while (*place != NULL && strcmp(*place, word) != 0) {
        ++place;
    }
    return *place != NULL;
}

/* A rank that awaits a flag stands for one that computes: it makes no MPI call. */
static inline void raise_flag(const char* name) { close(open(name, O_CREAT | O_WRONLY, 0600)); }

static inline void await_flag(const char* name) {
    while (access(name, F_OK) != 0) {
        usleep(1000);
    }
}

/* Several libraries crash when two threads make windows at once, so the threads take turns at that. */
static _Thread_local int own_turn = -1;
static _Atomic int turn;

static inline void await_turn(void) {
    while (own_turn >= 0 && turn != own_turn) {
        usleep(100);
    }
}

static inline void pass_turn(void) { turn = 1 - own_turn; }

/* Its unit is a byte, and it starts full of zeros. The words "create", "dynamic" and "shared" choose its
 * flavor, which is otherwise allocate. */
struct Window {
    MPI_Win handle;
    char* memory;
    MPI_Aint start[most_ranks]; /* the displacement of each rank's memory */
    int owns_memory;
};

static inline struct Window make_window_with(MPI_Comm comm, MPI_Info info) {
    struct Window window = {MPI_WIN_NULL, NULL, {0}, has_word("create") || has_word("dynamic")};
    window.memory = window.owns_memory ? aligned_alloc(4096, window_bytes) : NULL;
    await_turn();
    if (has_word("create")) {
        MPI_Win_create(window.memory, window_bytes, 1, info, comm, &window.handle);
    } else if (has_word("dynamic")) {
        MPI_Aint own = 0;
        MPI_Win_create_dynamic(info, comm, &window.handle);
        MPI_Win_attach(window.handle, window.memory, window_bytes);
        MPI_Get_address(window.memory, &own);
        MPI_Allgather(&own, 1, MPI_AINT, window.start, 1, MPI_AINT, comm);
    } else if (has_word("shared")) {
        MPI_Win_allocate_shared(window_bytes, 1, info, comm, &window.memory, &window.handle);
    } else {
        MPI_Win_allocate(window_bytes, 1, info, comm, &window.memory, &window.handle);
    }
    pass_turn();
    memset(window.memory, 0, window_bytes);
    MPI_Barrier(comm);
    return window;
}

static inline struct Window make_window(MPI_Comm comm) { return make_window_with(comm, MPI_INFO_NULL); }

static inline void free_window(struct Window* window, MPI_Comm comm) {
    MPI_Barrier(comm);
    if (has_word("dynamic")) {
        MPI_Win_detach(window->handle, window->memory);
    }
    await_turn();
    MPI_Win_free(&window->handle);
    pass_turn();
    free(window->owns_memory ? window->memory : NULL);
}

static inline MPI_Datatype vector_of(int blocks, int stride, MPI_Datatype element) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(blocks, 1, stride, element, &type);
    MPI_Type_commit(&type);
    return type;
}

static inline MPI_Group group_of(int member, MPI_Comm comm) {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group one = MPI_GROUP_NULL;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

struct Performance {
    const struct Scene* scene;
    MPI_Comm comm;
    pthread_t thread;
    int turn;
};

static inline void* perform(void* argument) {
    const struct Performance* performance = argument;
    own_turn = performance->turn;
    performance->scene->play(performance->comm);
    return NULL;
}

static inline void play_in_threads(const struct Scene* scene) {
    struct Performance both[2] = {{scene, MPI_COMM_NULL, 0, 0}, {scene, MPI_COMM_NULL, 0, 1}};
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    MPI_Comm_dup(MPI_COMM_WORLD, &both[0].comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &both[1].comm);
    for (int index = 0; index < 2; ++index) {
        EXPECT(pthread_create(&both[index].thread, &small_stack, perform, &both[index]) == 0);
    }
    for (int index = 0; index < 2; ++index) {
        pthread_join(both[index].thread, NULL);
        MPI_Comm_free(&both[index].comm);
    }
}

/* The list of scenes ends with one that has no name. */
static inline int play(int argc, char** argv, const struct Scene* scene) {
    words = argv;
    const int wanted = has_word("threads") || has_word("multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int level = 0;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    while (scene->name != NULL && !has_word(scene->name)) {
        ++scene;
    }
    if (scene->name == NULL || level < wanted) {
        say("no such scene, or no threads");
        MPI_Abort(MPI_COMM_WORLD, 2);
    } else if (has_word("threads")) {
        play_in_threads(scene);
    } else {
        scene->play(MPI_COMM_WORLD);
    }
    say("done");
    MPI_Finalize();
    return 0;
}

#define SCENE(name) \
    { #name, name }
#define PLAY(...)                                                         \
    int main(int argc, char** argv) {                                     \
        static const struct Scene scenes[] = {__VA_ARGS__, {NULL, NULL}}; \
        return play(argc, argv, scenes);                                  \
    }

/* Fills `made` from `count` on, until the library refuses or there are `most`. Gives the new count. */
static inline int use_up_communicators(MPI_Comm* made, int count, int most) {
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (count < most && MPI_Comm_dup(MPI_COMM_SELF, &made[count]) == MPI_SUCCESS) {
        ++count;
    }
    say("made %d communicators", count);
#ifdef OPEN_MPI
    say("the last is number %d", MPI_Comm_c2f(made[count - 1]));
#endif
    return count;
}
