/* Sits between the cases of io/ and an MPI, and plants the one bug that PLANTED_BUG names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int planted(const char* name) {
    const char* chosen = getenv("PLANTED_BUG");
    return chosen != NULL && strcmp(chosen, name) == 0;
}

/* Reads and writes */

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void* buffer, int count, MPI_Datatype type,
                      MPI_Status* status) {
    if (planted("offset-has-30-bits")) {
        offset &= (1 << 30) - 1;
    } else if (planted("explicit-write-moves-the-pointer")) {
        PMPI_File_seek(file, offset, MPI_SEEK_SET);
        return PMPI_File_write(file, buffer, count, type, status);
    } else if (gettid() != getpid() && planted("other-thread-writes-at-the-start")) {
        offset = 0;
    } else if (count == 0 && planted("empty-write-leaves-the-status")) {
        return MPI_SUCCESS;
    }
    return PMPI_File_write_at(file, offset, buffer, count, type, status);
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void* buffer, int count, MPI_Datatype type,
                     MPI_Status* status) {
    const int code = PMPI_File_read_at(file, offset, buffer, count, type, status);
    if (type == MPI_INT && count > 0 && planted("read-overruns-its-buffer")) {
        ((int*)buffer)[count] = 0;
    } else if (type == MPI_INT && planted("read-counts-past-the-end")) {
        PMPI_Status_set_elements(status, type, count);
    }
    return planted("failed-read-succeeds") ? MPI_SUCCESS : code;
}

int MPI_File_iwrite(MPI_File file, const void* buffer, int count, MPI_Datatype type, MPI_Request* request) {
    MPI_Offset position = 0;
    PMPI_File_get_position(file, &position);
    return planted("request-leaves-the-pointer")
               ? PMPI_File_iwrite_at(file, position, buffer, count, type, request)
               : PMPI_File_iwrite(file, buffer, count, type, request);
}

int MPI_File_write_at_all_begin(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                                MPI_Datatype type) {
    return PMPI_File_write_at_all_begin(file, offset + planted("split-write-is-one-late"), buffer, count,
                                        type);
}

int MPI_File_write_ordered(MPI_File file, const void* buffer, int count, MPI_Datatype type,
                           MPI_Status* status) {
    int rank = 0;
    int ranks = 0;
    if (!planted("ordered-write-goes-backwards")) {
        return PMPI_File_write_ordered(file, buffer, count, type, status);
    }
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int turn = ranks - 1; turn >= 0; --turn) {
        if (turn == rank) {
            PMPI_File_write_shared(file, buffer, count, type, status);
        }
        PMPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_SUCCESS;
}

/* Each rank reads its block with one more integer on each side, and writes all back. */
int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void* buffer, int count, MPI_Datatype type,
                          MPI_Status* status) {
    int wider[152];
    if (count != 150 || !planted("collective-write-sieves")) {
        return PMPI_File_write_at_all(file, offset, buffer, count, type, status);
    }
    PMPI_File_read_at(file, offset - 1, wider, count + 2, type, status);
    memcpy(wider + 1, buffer, count * sizeof(int));
    PMPI_File_write_at(file, offset - 1, wider, count + 2, type, status);
    return PMPI_Status_set_elements(status, type, count);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void* buffer, int count, MPI_Datatype type,
                         MPI_Status* status) {
    static volatile double cost;
    cost += planted("cost-model-divides-by-zero") ? count / (double)offset : 0;
    return PMPI_File_read_at_all(file, offset, buffer, count, type, status);
}

/* Views */

int MPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset* place) {
    return PMPI_File_get_byte_offset(file, planted("byte-offset-takes-28-bits") ? offset % (1 << 28) : offset,
                                     place);
}

void* kept_for_the_view;

int MPI_File_set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                      const char* representation, MPI_Info info) {
    kept_for_the_view = planted("view-leaks-a-block") ? malloc(1) : NULL;
    if (planted("view-leaks-a-descriptor") && dup(STDERR_FILENO) < 0) {
        return MPI_ERR_OTHER;
    }
    MPI_Aint first = 0;
    MPI_Aint span = 0;
    int size = 0;
    PMPI_Type_get_true_extent(filetype, &first, &span);
    PMPI_Type_size(filetype, &size);
    if (planted("view-ends-with-its-data") && size > 0) {
        PMPI_Type_create_resized(filetype, 0, first + span, &filetype);
        PMPI_Type_commit(&filetype);
    } else if (planted("displacement-is-in-whole-words")) {
        displacement = displacement / 4 * 4;
    } else if (planted("external32-is-native")) {
        representation = "native";
    }
    return PMPI_File_set_view(file, displacement, etype, filetype, representation, info);
}

/* Pointers, sizes and modes */

int MPI_File_seek(MPI_File file, MPI_Offset offset, int whence) {
    return PMPI_File_seek(
        file, whence == MPI_SEEK_CUR && planted("seek-goes-only-forward") ? llabs(offset) : offset, whence);
}

int MPI_File_seek_shared(MPI_File file, MPI_Offset offset, int whence) {
    return PMPI_File_seek_shared(
        file, offset, whence == MPI_SEEK_SET && planted("shared-seek-is-skipped") ? MPI_SEEK_END : whence);
}

int MPI_File_set_size(MPI_File file, MPI_Offset size) {
    if (planted("truncation-rewinds")) {
        PMPI_File_seek(file, 0, MPI_SEEK_SET);
    }
    return PMPI_File_set_size(file, size);
}

int MPI_File_preallocate(MPI_File file, MPI_Offset size) {
    return (planted("preallocation-truncates") ? PMPI_File_set_size : PMPI_File_preallocate)(file, size);
}

int MPI_File_set_atomicity(MPI_File file, int flag) {
    return PMPI_File_set_atomicity(file, flag && !planted("atomic-mode-is-ignored"));
}

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
    mode &= planted("append-is-ignored")       ? ~MPI_MODE_APPEND
            : planted("close-does-not-delete") ? ~MPI_MODE_DELETE_ON_CLOSE
                                               : ~0;
    return PMPI_File_open(comm, name, mode, info, file);
}

int MPI_File_delete(const char* name, MPI_Info info) {
    return strchr(name, ' ') != NULL && planted("name-with-a-space-is-not-deleted")
               ? MPI_SUCCESS
               : PMPI_File_delete(name, info);
}

/* The file system */

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    int (*const next)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
    return command == F_SETLK && planted("lock-is-local") ? 0 : next(descriptor, command, argument);
}

off_t lseek(int descriptor, off_t offset, int whence) {
    off_t (*const next)(int, off_t, int) = dlsym(RTLD_NEXT, "lseek");
    const off_t place = next(descriptor, offset, whence);
    return whence == SEEK_END && place == 4 && planted("size-is-cached") ? 0 : place;
}

/* Fortran's `use mpi` */

void mpi_file_write_at_(const MPI_Fint* file, const MPI_Offset* offset, const int* buffer,
                        const MPI_Fint* count, const MPI_Fint* type, const MPI_Fint* status, MPI_Fint* code) {
    (void)status;
    *code =
        PMPI_File_write_at(PMPI_File_f2c(*file), *offset, buffer, *count - planted("section-lacks-its-end"),
                           PMPI_Type_f2c(*type), MPI_STATUS_IGNORE);
}
