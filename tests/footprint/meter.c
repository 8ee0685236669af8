/* Counts what a rank asks of the system under MPI. It is preloaded last, so it sees the calls of the library
 * and of the shim alike, and the shim's own system calls too, which all go through libc's `syscall`.
 *
 * A job is divided into stretches: by footprint_mark, or where a case begins. For each, a line of JSON goes
 * into a file of the folder FOOTPRINT_FOLDER. Files whose path has a word of FOOTPRINT_IGNORED are left out.
 * FOOTPRINT_TALLIES says where each library of the shim counts its mends, as in "librmaguard.so=4a20". */
#define _GNU_SOURCE
#include <aio.h>
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define COUNTERS(each)                                                                                       \
    each(opens) each(reads) each(read_bytes) each(writes) each(written_bytes) each(locks) each(locked_bytes) \
        each(sizes) each(resizes) each(syncs) each(messages) each(collectives) each(lines)                   \
            each(segment_calls) each(files) each(windows) each(ranks)
#define AS_CONSTANT(name) name,
#define AS_TEXT(name) #name,

enum Counter { COUNTERS(AS_CONSTANT) counter_count };

/* The arguments of a hook are machine words, which pass unharmed whatever their types. */
typedef long Word;
typedef Word Function(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
#define PARAMETERS \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l

static _Atomic long counts[counter_count];
static _Thread_local int is_reporting __attribute__((tls_model("initial-exec")));
static pid_t owner;

static Word kernel(Word number, Word a, Word b, Word c, Word d) {
    static long (*next)(long, ...);
    next = next != NULL ? next : (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return next(number, a, b, c, d);
}

static int is_ignored(const char* path) {
    for (const char* word = getenv("FOOTPRINT_IGNORED"); word != NULL && *word != '\0';) {
        const size_t length = strcspn(word, " ");
        if (memmem(path, strlen(path), word, length) != NULL) {
            return 1;
        }
        word += length + (word[length] == ' ');
    }
    return 0;
}

static int is_a_segment(const char* path) {
    return strstr(path, "_segment.") != NULL || strstr(path, "/osc_") != NULL;
}

/* How much is read of what the kernel makes up, and of sockets and pipes, varies from run to run. */
static int is_a_stored_file(Word descriptor, int* is_mpis) {
    struct stat status;
    char link[40];
    char path[4096] = "";
    if (kernel(SYS_fstat, (int)descriptor, (Word)&status, 0, 0) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    snprintf(link, sizeof link, "/proc/self/fd/%d", (int)descriptor);
    kernel(SYS_readlinkat, AT_FDCWD, (Word)link, (Word)path, sizeof path - 1);
    *is_mpis = is_a_segment(path);
    return strncmp(path, "/proc/", 6) != 0 && strncmp(path, "/sys/", 5) != 0 && !is_ignored(path);
}

/* Open MPI looks at each folder on the way to its segments and to its session directory. */
static int is_on_mpis_way(const char* path) {
    const char* const top = getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp";
    return strcmp(path, "/dev/shm") == 0 || strcmp(path, "/dev/shm/") == 0 ||
           strstr(path, "/ompi.") != NULL || (path[0] == '/' && strncmp(top, path, strlen(path)) == 0);
}

/* A case that waits for another rank polls that one's folder in /proc. How often a semaphore's file is opened
 * depends on which rank comes first, so only the calls of sem_open count. */
static void on_path(enum Counter counter, Word word) {
    const char* const path = (const char*)word;
    if (path != NULL && !is_ignored(path) && !(strncmp(path, "/proc/", 6) == 0 && isdigit(path[6])) &&
        !(counter == opens && strncmp(path, "/dev/shm/sem.", 13) == 0)) {
        ++counts[is_a_segment(path) || (counter == sizes && is_on_mpis_way(path)) ? segment_calls : counter];
    }
}

/* The counter of the bytes follows that of the calls. */
static void on_transfer(enum Counter counter, Word descriptor, size_t bytes) {
    int is_mpis = 0;
    if (is_a_stored_file(descriptor, &is_mpis)) {
        ++counts[is_mpis ? segment_calls : counter];
        counts[counter + 1] += is_mpis ? 0 : (long)bytes;
    }
}

static void on_file(enum Counter counter, Word descriptor) { on_transfer(counter, descriptor, 0); }

static void on_pieces(enum Counter counter, Word descriptor, Word pieces, Word count) {
    size_t bytes = 0;
    for (int piece = 0; piece < (int)count; ++piece) {
        bytes += ((const struct iovec*)pieces)[piece].iov_len;
    }
    on_transfer(counter, descriptor, bytes);
}

static void on_request(enum Counter counter, Word request) {
    on_transfer(counter, ((const struct aiocb*)request)->aio_fildes,
                ((const struct aiocb*)request)->aio_nbytes);
}

static void on_control(Word descriptor, Word command, Word argument) {
    const int kind = (int)command;
    const struct flock* const lock = (const struct flock*)argument;
    if (kind == F_SETLK || kind == F_SETLKW || kind == F_OFD_SETLK || kind == F_OFD_SETLKW) {
        on_transfer(locks, descriptor,
                    lock->l_type == F_UNLCK ? 0
                    : lock->l_len != 0      ? lock->l_len
                                            : 1L << 40);
    }
}

void footprint_mark(const char* stretch);

/* The harness notes in its journal that a case begins. */
static void on_write(Word descriptor, Word bytes, Word size) {
    const char* const text = (const char*)bytes;
    char name[256];
    if ((int)descriptor == STDERR_FILENO && size > 9 && memcmp(text, "rmaguard:", 9) == 0) {
        ++counts[lines];
    } else if (getenv("RMAGUARD_REPORTS") != NULL && size > 8 && memcmp(text, "\036begin\t", 7) == 0) {
        snprintf(name, sizeof name, "%.*s", (int)size - 8, text + 7);
        footprint_mark(name);
    } else if ((int)descriptor > STDERR_FILENO) {
        on_transfer(writes, descriptor, size);
    }
}

/* The harness's fault injector asks which file each call is on, and so also for those that a mend adds. */
static int is_in_injector(const void* address) {
    Dl_info place;
    return dladdr(address, &place) != 0 && strstr(place.dli_fname, "librmaguard-injector") != NULL;
}

static void on_system_call(Word number, Word a, Word b, Word c) {
    switch (number) {
        case SYS_openat:
            return on_path((c & O_DIRECTORY) != 0 ? sizes : opens, b);
        case SYS_newfstatat:
        case SYS_statx:
            return on_path(sizes, b);
        case SYS_statfs:
            return on_path(sizes, a);
        case SYS_fstat:
        case SYS_fstatfs:
        case SYS_lseek:
            return on_file(sizes, a);
        case SYS_read:
        case SYS_pread64:
            return on_transfer(reads, a, c);
        case SYS_write:
        case SYS_pwrite64:
            return on_write(a, b, c);
        case SYS_fcntl:
            return on_control(a, b, c);
        case SYS_flock:
            return on_file(locks, a);
        case SYS_ftruncate:
        case SYS_fallocate:
            return on_file(resizes, a);
        case SYS_fsync:
            return on_file(syncs, a);
        default:
            return;
    }
}

#define HOOK(symbol, note)                                                 \
    Word hook_##symbol(PARAMETERS) __asm__(#symbol);                       \
    Word hook_##symbol(PARAMETERS) {                                       \
        static Function* next;                                             \
        const int error = errno;                                           \
        next = next != NULL ? next : (Function*)dlsym(RTLD_NEXT, #symbol); \
        if (!is_reporting) {                                               \
            note;                                                          \
        }                                                                  \
        errno = error;                                                     \
        return next(ARGUMENTS);                                            \
    }
#define HOOK_64(symbol, note) HOOK(symbol, note) HOOK(symbol##64, note)
#define HOOK_MPI(name, counter) HOOK(MPI_##name, ++counts[counter]) HOOK(PMPI_##name, ++counts[counter])

HOOK(syscall,
     a == SYS_fstat && is_in_injector(__builtin_return_address(0)) ? (void)0 : on_system_call(a, b, c, d))
HOOK_64(open, on_path(opens, a))
HOOK_64(openat, on_path(opens, b))
HOOK_64(fopen, on_path(opens, a))
HOOK(__open_2, on_path(opens, a))
HOOK(__open64_2, on_path(opens, a))
HOOK(opendir, on_path(opens, a))
HOOK(shm_open, ++counts[opens])
HOOK(sem_open, ++counts[opens])
HOOK(read, on_transfer(reads, a, c))
HOOK_64(pread, on_transfer(reads, a, c))
HOOK(readv, on_pieces(reads, a, b, c))
HOOK_64(preadv, on_pieces(reads, a, b, c))
HOOK_64(aio_read, on_request(reads, a))
HOOK(write, on_write(a, b, c))
HOOK_64(pwrite, on_transfer(writes, a, c))
HOOK(writev, on_pieces(writes, a, b, c))
HOOK_64(pwritev, on_pieces(writes, a, b, c))
HOOK_64(aio_write, on_request(writes, a))
HOOK_64(fcntl, on_control(a, b, c))
HOOK(flock, on_file(locks, a))
HOOK_64(lseek, on_file(sizes, (int)c == SEEK_END ? a : -1))
HOOK_64(fstat, on_file(sizes, a))
HOOK_64(__fxstat, on_file(sizes, b))
HOOK_64(stat, on_path(sizes, a))
HOOK_64(__xstat, on_path(sizes, b))
HOOK_64(statfs, on_path(sizes, a))
HOOK_64(ftruncate, on_file(resizes, a))
HOOK_64(fallocate, on_file(resizes, a))
HOOK_64(posix_fallocate, on_file(resizes, a))
HOOK(fsync, on_file(syncs, a))
HOOK(fdatasync, on_file(syncs, a))

HOOK(MPI_Init, counts[ranks] = 1)
HOOK(PMPI_Init, counts[ranks] = 1)
HOOK(MPI_Init_thread, counts[ranks] = 1)
HOOK(PMPI_Init_thread, counts[ranks] = 1)
HOOK_MPI(Send, messages)
HOOK_MPI(Isend, messages)
HOOK_MPI(Ssend, messages)
HOOK_MPI(Issend, messages)
HOOK_MPI(Sendrecv, messages)
HOOK_MPI(Barrier, collectives)
HOOK_MPI(Ibarrier, collectives)
HOOK_MPI(Bcast, collectives)
HOOK_MPI(Allreduce, collectives)
HOOK_MPI(Iallreduce, collectives)
HOOK_MPI(Allgather, collectives)
HOOK_MPI(Alltoall, collectives)
HOOK_MPI(Comm_dup, collectives)
HOOK_MPI(Comm_split, collectives)
HOOK_MPI(Comm_split_type, collectives)
HOOK_MPI(File_open, files)
HOOK_MPI(Win_create, windows)
HOOK_MPI(Win_create_dynamic, windows)
HOOK_MPI(Win_allocate, windows)
HOOK_MPI(Win_allocate_shared, windows)
HOOK_MPI(File_set_size, collectives)
HOOK_MPI(File_seek_shared, collectives)

static long open_descriptors(void) {
    long found = 0;
    DIR* const listing = opendir("/proc/self/fd");
    for (const struct dirent* item = NULL; listing != NULL && (item = readdir(listing)) != NULL;) {
        found += item->d_name[0] != '.' && is_a_stored_file(strtol(item->d_name, NULL, 10), &(int){0});
    }
    return listing != NULL && closedir(listing) == 0 ? found : 0;
}

static long kibibytes_of(const char* field) {
    char text[4096] = "";
    const int status = open("/proc/self/status", O_RDONLY);
    const char* const line = read(status, text, sizeof text - 1) > 0 ? strstr(text, field) : NULL;
    close(status);
    return line != NULL ? strtol(line + strlen(field), NULL, 10) : 0;
}

/* As `Tally` in shim/runtime/log.cpp. */
struct Tally {
    const char* mend;
    unsigned long times;
};

static int print_tallies(struct dl_phdr_info* object, size_t size, void* report) {
    const char* const name = strrchr(object->dlpi_name, '/');
    const char* const places = getenv("FOOTPRINT_TALLIES");
    const char* const place = name != NULL && places != NULL ? strstr(places, name + 1) : NULL;
    if (place != NULL && size != 0 && place[strlen(name + 1)] == '=') {
        const struct Tally* tally =
            (struct Tally*)(object->dlpi_addr + strtoul(place + strlen(name), NULL, 16));
        for (; tally->mend != NULL; ++tally) {
            dprintf(*(int*)report, ", \"fired %s\": %lu", tally->mend, tally->times);
        }
    }
    return 0;
}

/* All but the peak of memory count from the start of the process. */
void footprint_mark(const char* stretch) {
    static char current[256] = "job";
    static long resident;
    static const char* const names[] = {COUNTERS(AS_TEXT)};
    const char* const rank =
        getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
    if (owner != getpid() || rank == NULL) {
        return;
    }
    is_reporting = 1;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%d", getenv("FOOTPRINT_FOLDER"), rank, owner);
    int report = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(report, "{\"stretch\": \"%s\", \"descriptors\": %ld, \"memory\": %ld, \"cpu\": %ld", current,
            open_descriptors(), (kibibytes_of("VmHWM:") - resident) * 1024, (long)clock());
    for (int counter = 0; counter < counter_count; ++counter) {
        dprintf(report, ", \"%s\": %ld", names[counter], counts[counter]);
    }
    dl_iterate_phdr(print_tallies, &report);
    dprintf(report, "}\n");
    close(report);

    const int peak = open("/proc/self/clear_refs", O_WRONLY);
    dprintf(peak, "5"); /* It starts again from what is resident now. */
    close(peak);
    resident = kibibytes_of("VmRSS:");
    snprintf(current, sizeof current, "%s", stretch);
    is_reporting = 0;
}

__attribute__((constructor)) static void begin(void) { owner = getenv("FOOTPRINT_FOLDER") ? getpid() : 0; }

/* Only a process that ends MPI is a rank, and not a shell before it or a child of it. */
#define FINALIZE(symbol)                                               \
    int symbol(void) {                                                 \
        footprint_mark("end");                                         \
        const int code = ((int (*)(void))dlsym(RTLD_NEXT, #symbol))(); \
        footprint_mark("");                                            \
        return code;                                                   \
    }

FINALIZE(MPI_Finalize)
FINALIZE(PMPI_Finalize)
