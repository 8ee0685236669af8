// The one record of each open file. It holds what the program has said, and nothing that the library changes
// by itself, such as a pointer or a size.
#pragma once

#include <algorithm>

#include "core/datatypes.hpp"
#include "core/handle_table.hpp"
#include "core/mend.hpp"

namespace shim {

enum class BackEnd : char { ompio, romio };

// A collective call with the shared pointer is an ordered one.
enum class Pointer : char { explicit_offset, individual, shared };
enum class Manner : char { independent, nonblocking, collective, split, nonblocking_collective };

inline constexpr std::int64_t unknown = -1;

// Bytes of a file.
struct Span {
    std::int64_t first = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return std::max<std::int64_t>(end - first, 0); }
    Span within(Span other) const { return {std::max(first, other.first), std::min(end, other.end)}; }
    Span joined_with(Span other) const {
        return size() == 0 ? other : Span{std::min(first, other.first), std::max(end, other.end)};
    }
};

struct View {
    MPI_Offset displacement = 0;  // negative if only the library knows it
    MPI_Count etype_size = 1;
    MPI_Count size = 1;  // of the filetype, as are the next two
    MPI_Count extent = 1;
    MPI_Count data_end = 1;
    bool is_named = true;
    bool is_external32 = false;

    bool is_dense() const { return size == extent && size == data_end; }

    // Whether these numbers describe the file's bytes.
    bool is_known() const { return displacement >= 0 && size > 0 && extent > 0 && !is_external32; }
};

struct File {
    MPI_File handle;
    BackEnd back_end;
    int mode;
    int ranks;
    MPI_Comm duplicate;            // which ompio keeps for the file
    const int* descriptor_inside;  // the library's own variable, since ROMIO may open the file late
    char* path;                    // null if there was no memory left
    Word key;
    View view;
    bool is_atomic;
    bool has_own_round_size;
    bool appends_to_data;
    bool defers_shared_writes;  // under sharedfp/individual, which alone opens files of other names

    // Of ompio's last collective call. It is here since an error handler's own calls replace the current one.
    bool is_gathering;

    // The descriptor, once the library may use it outside the calls on the file, and in the close.
    std::atomic<int> noted_descriptor;
    Manner last_request;
    bool last_request_reads;
    bool has_started_writes;  // other than split ones

    // What the call that ends a split one is to count, and whether the library knows of no such call.
    MPI_Count count_at_end = unknown;
    bool has_ended_early;
    bool fails_at_end;

    // For a failed sync or close, which does not say what it has lost.
    Span written;
    std::int64_t bytes_written;

    int descriptor() const { return *descriptor_inside > 0 ? *descriptor_inside : -1; }
    bool is_writable() const { return (mode & MPI_MODE_RDONLY) == 0; }
    const char* name() const { return path != nullptr ? path : "a file"; }

    bool reads_in_rounds() const {
        return !is_open_mpi && last_request == Manner::nonblocking_collective && last_request_reads;
    }
    bool may_sieve_in_a_request() const {
        return !is_open_mpi && last_request == Manner::nonblocking_collective;
    }

    // Under ompio. It sends nothing.
    bool is_guarded_on_all_ranks() const;

    // The next two ask the library, and so are for a mend that has fired.
    bool has_hint(const char* key, std::string_view value) const;

    // How many bytes of the view lie in this part of the file, or `unknown`.
    MPI_Count bytes_in_view(Span part) const;

    int raise(int code) const {
        REAL(File_call_errhandler)(handle, code);
        return code;
    }
};

bool has_entry(MPI_Info hints, const char* key, std::string_view value);

inline int class_of_failure(int error) {
    return error == ENOSPC ? MPI_ERR_NO_SPACE : error == EDQUOT ? MPI_ERR_QUOTA : MPI_ERR_IO;
}

// Null if there is no memory left. A record's memory is never freed, so a stale pointer finds no descriptor.
File* add_file(MPI_File handle, BackEnd back_end, const char* path, int mode);
File* file_of(MPI_File handle);

// Comes before the library can give the handle or the descriptor to another thread.
void withdraw(File& file);
void dispose_of(File& withdrawn);

// For the system calls of a request, which the library makes in any MPI call.
inline std::atomic<int> files_with_requests{0};
void expect_requests_on(File& file);
File* file_with_requests_on(int descriptor);

struct Closed {
    const File& file;
};

// For a mend that keeps a State for each of its files. It adds the state, and this removes it.
template <typename State, typename Kind = Mend>
struct KeepsForEachFile : Kind {
    static void note(const Closed& closed) { states.remove(closed.file.key); }

protected:
    static State* state_of(const File& file) { return states.find(file.key); }
    static State* new_state_of(const File& file) { return states.add(file.key); }
    static void forget(const File& file) { states.remove(file.key); }

private:
    static inline HandleTable<State> states;
};

}  // namespace shim
