// report-lost-writes (collective), for ompio-loses-failed-writes and its kin.
//
// After a blocking collective write, sync and close, the ranks of a file ask each other whether a write to
// it has failed. If so all return one error, which names the file, the rank, the offset and the errno. A
// blocking write after which they do not ask returns it at once to the rank where it failed.
#include <cstring>

#include "agreement.hpp"
#include "core/wrap.hpp"
#include "private_semaphore.hpp"
#include "runtime/kernel.hpp"
#include "runtime/text.hpp"
#include "watched_files.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "report-lost-writes";
constexpr std::string_view finishing = "finish-writes";

// Each takes a communicator, and MPICH has 2048 in all.
constexpr int most_shared_files = 128;
std::atomic<int> shared_files{0};

// HDF5 hangs when only one rank meets an error, so it is told at the next collective call.
bool can_take_an_error_alone() { return find_first_definition("H5open") == nullptr; }

bool reports() { return needs<mend>(); }
bool watches() { return reports() || needs<finishing>(); }
bool mends_opening() { return watches() || wants_private_semaphores(); }

bool holds_on_all(bool condition, MPI_Comm communicator) {
    int holds = condition ? 1 : 0;
    REAL(Allreduce)(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND, communicator);
    return holds != 0;
}

// ROMIO takes what stands before a colon for the name of a file system.
void identify(const char* path, WatchedFile& file) {
    const char* colon = std::strchr(path, ':');
    if (!kernel::status(path, file.identity) && colon != nullptr) {
        path = colon + 1;
        kernel::status(path, file.identity);
    }
    std::strncpy(file.path, path, sizeof file.path - 1);
}

int open_file(MPI_Comm communicator, const char* path, int mode, MPI_Info info, MPI_File* handle) {
    const int code =
        (PrivateSemaphore(communicator), REAL(File_open)(communicator, path, mode, info, handle));
    if (code != MPI_SUCCESS || !watches() || (mode & MPI_MODE_RDONLY) != 0) {
        return code;
    }
    const KeepErrno keep_errno;
    WatchedFile* file = reserve_file();
    int size = 0;
    REAL(Comm_size)(communicator, &size);
    MPI_Comm own = MPI_COMM_NULL;
    // A split, unlike a duplicate, does not run the application's attribute callbacks.
    if (size > 1 && reports() && whole_job_is_guarded() &&
        holds_on_all(file != nullptr && shared_files < most_shared_files, communicator) &&
        REAL(Comm_split)(communicator, 0, 0, &own) == MPI_SUCCESS) {
        ++shared_files;
    }
    if (file != nullptr) {
        file->communicator = own;
        identify(path, *file);
        REAL(Comm_rank)(has_world() ? MPI_COMM_WORLD : communicator, &file->loss.rank);
        forgive_damage(file->identity);
        watch(*file, *handle);
    }
    return code;
}

// Under Open MPI the sentence is the error's string. The rank that failed prints it too, since
// errors on files return by default, and many programs never look.
int error_code_for(const Loss& loss, WatchedFile& file) {
    Text sentence;
    sentence << "rank " << loss.rank << " failed to " << loss.call << " ";
    if (loss.offset != unknown_offset) {
        sentence << "at offset " << loss.offset << " ";
    }
    sentence << "with errno " << loss.error << " (" << std::strerror(loss.error)
             << "), so data is missing from " << file.path;
    if (!file.has_spoken && loss.rank == file.loss.rank) {
        file.has_spoken = true;
        count(mend);
        warn({sentence.c_str()});
        fail_at_exit_while_damaged(file);
    }
    const int error_class = loss.error == ENOSPC   ? MPI_ERR_NO_SPACE
                            : loss.error == EDQUOT ? MPI_ERR_QUOTA
                                                   : MPI_ERR_IO;
    // MPICH garbles the string of a new code in a predefined class. And a library has only so many codes.
    if (!is_open_mpi || (file.error_code == MPI_SUCCESS &&
                         REAL(Add_error_code)(error_class, &file.error_code) != MPI_SUCCESS)) {
        return error_class;
    }
    char message[MPI_MAX_ERROR_STRING] = {};
    std::memcpy(message, sentence.c_str(), std::min(sentence.size(), sizeof message - 1));
    REAL(Add_error_string)(file.error_code, message);
    return file.error_code;
}

int raise_loss(const Loss& loss, WatchedFile& file, int code_without_it) {
    if (loss.error == 0) {
        return code_without_it;
    }
    const int code = error_code_for(loss, file);
    REAL(File_call_errhandler)(file.handle, code);
    return code;
}

bool ends_the_job_on_errors(MPI_File handle) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    REAL(File_get_errhandler)(handle, &handler);
    const bool is_fatal = handler == MPI_ERRORS_ARE_FATAL;
    REAL(Errhandler_free)(&handler);
    return is_fatal;
}

int close_and_report(WatchedFile& file, MPI_File* handle) {
    // The handler can only be called while the file is open.
    const int earlier = raise_loss(agreed_loss(file), file, MPI_SUCCESS);
    const bool is_fatal = ends_the_job_on_errors(*handle);
    // Another thread may get the same handle as soon as it is free.
    file.handle = MPI_FILE_NULL;
    int code = (DeferredErrors(), REAL(File_close)(handle));
    if (const Loss loss = agreed_loss(file); loss.error != 0) {
        code = earlier != MPI_SUCCESS ? earlier : error_code_for(loss, file);
        if (is_fatal) {
            REAL(Abort)(MPI_COMM_WORLD, 1);
        }
    } else if (file.has_spoken) {
        forgive_damage(file.identity);
    }
    return code;
}

int close_file(MPI_File* handle) {
    WatchedFile* file = handle != nullptr && *handle != MPI_FILE_NULL ? watched(*handle) : nullptr;
    if (file == nullptr) {
        return REAL(File_close)(handle);
    }
    const int code = reports() ? close_and_report(*file, handle) : REAL(File_close)(handle);
    if (file->communicator != MPI_COMM_NULL) {
        REAL(Comm_free)(&file->communicator);
        --shared_files;
    }
    unwatch(*file);
    return code;
}

enum class Write { sync, collective, independent, nonblocking };

// Has the signature of the library's call, whatever follows the file.
template <typename Function, const char* name, Write kind>
struct Reporting;

template <typename... Rest, const char* name, Write kind>
struct Reporting<int(MPI_File, Rest...), name, kind> {
    static int call(MPI_File handle, Rest... rest) {
        static Next<int(MPI_File, Rest...)> real(name);
        int code = MPI_SUCCESS;
        bool has_failed = false;
        {
            const DeferredErrors deferred;
            code = real.get()(handle, rest...);
            has_failed = deferred.took_any();
        }
        const bool is_collective = kind == Write::sync || kind == Write::collective;
        WatchedFile* file = is_collective || has_failed ? watched(handle) : nullptr;
        if (file == nullptr) {
            return code;
        }
        if (kind == Write::sync || (kind == Write::collective && is_time_to_agree(*file))) {
            return raise_loss(agreed_loss(*file), *file, code);
        }
        const bool tells = has_failed && kind != Write::nonblocking && can_take_an_error_alone();
        return tells ? raise_loss(loss_of(*file), *file, code) : code;
    }
};

}  // namespace
}  // namespace shim

#define WRAP_REPORTING(kind, name, arity)                                                            \
    static constexpr char real_##name[] = "PMPI_" #name;                                             \
    using Reporting_##name = shim::Reporting<decltype(PMPI_##name), real_##name, shim::Write::kind>; \
    WRAP(name, arity, shim::reports, Reporting_##name::call)

#if MPI_VERSION >= 4
#define WRAP_WRITE(kind, name, arity) WRAP_REPORTING(kind, name, arity) WRAP_REPORTING(kind, name##_c, arity)
#else
#define WRAP_WRITE(kind, name, arity) WRAP_REPORTING(kind, name, arity)
#endif

WRAP(File_open, 5, shim::mends_opening, shim::open_file)
WRAP(File_close, 1, shim::watches, shim::close_file)
WRAP_REPORTING(sync, File_sync, 1)
WRAP_WRITE(collective, File_write_all, 5)
WRAP_WRITE(collective, File_write_at_all, 6)
WRAP_WRITE(collective, File_write_ordered, 5)
WRAP_WRITE(collective, File_write_all_begin, 4)
WRAP_WRITE(collective, File_write_at_all_begin, 5)
WRAP_WRITE(collective, File_write_ordered_begin, 4)
WRAP_WRITE(independent, File_write, 5)
WRAP_WRITE(independent, File_write_at, 6)
WRAP_WRITE(independent, File_write_shared, 5)
WRAP_WRITE(nonblocking, File_iwrite, 5)
WRAP_WRITE(nonblocking, File_iwrite_at, 6)
WRAP_WRITE(nonblocking, File_iwrite_shared, 5)
