// The hooks on the calls that read and write a file, and the way from a FileTransfer back to the library.
#include <tuple>
#include <utility>

#include "files/hooking.hpp"
#include "files/sieve.hpp"

namespace shim {
namespace {

constexpr int ways = 15;
constexpr int way_of(Pointer pointer, Manner manner) {
    return static_cast<int>(pointer) * 5 + static_cast<int>(manner);
}

// One of the library's calls, which takes its arguments as machine words.
using LibraryCall = Next<int(Word, Word, Word, Word, Word, Word)>;

// In the order of way_of. There is no nonblocking ordered call.
#define CALLS(verb, c)                                                                                      \
    {                                                                                                       \
        LibraryCall("PMPI_File_" verb "_at" c), LibraryCall("PMPI_File_i" verb "_at" c),                    \
            LibraryCall("PMPI_File_" verb "_at_all" c), LibraryCall("PMPI_File_" verb "_at_all_begin" c),   \
            LibraryCall("PMPI_File_i" verb "_at_all" c), LibraryCall("PMPI_File_" verb c),                  \
            LibraryCall("PMPI_File_i" verb c), LibraryCall("PMPI_File_" verb "_all" c),                     \
            LibraryCall("PMPI_File_" verb "_all_begin" c), LibraryCall("PMPI_File_i" verb "_all" c),        \
            LibraryCall("PMPI_File_" verb "_shared" c), LibraryCall("PMPI_File_i" verb "_shared" c),        \
            LibraryCall("PMPI_File_" verb "_ordered" c), LibraryCall("PMPI_File_" verb "_ordered_begin" c), \
            LibraryCall("")                                                                                 \
    }

LibraryCall library_calls[2][2][ways] = {{CALLS("read", ""), CALLS("write", "")},
                                         {CALLS("read", "_c"), CALLS("write", "_c")}};

#define ENDS(verb)                                                                               \
    {                                                                                            \
        LibraryCall("PMPI_File_" verb "_at_all_end"), LibraryCall("PMPI_File_" verb "_all_end"), \
            LibraryCall("PMPI_File_" verb "_ordered_end")                                        \
    }

LibraryCall ends[2][3] = {ENDS("read"), ENDS("write")};

Word word_for(MPI_Status* status) { return (Word)(status != nullptr ? status : MPI_STATUS_IGNORE); }

__attribute__((always_inline)) inline int call_library(const FileTransfer& call) {
    auto* const entry = library_calls[call.is_large][call.writes][way_of(call.pointer, call.manner)].get();
    const Word last = call.is_blocking() ? word_for(call.status) : (Word)call.request;
    const auto handle = (Word)call.file.handle;
    return call.pointer == Pointer::explicit_offset
               ? entry(handle, call.offset, (Word)call.buffer, call.count, (Word)call.type, last)
               : entry(handle, (Word)call.buffer, call.count, (Word)call.type, last, 0);
}

__attribute__((always_inline)) inline int carry_out(const FileTransfer& call) {
    File& file = call.file;
    current_call.manner = call.manner;
    if (call.manner == Manner::collective) {
        file.is_gathering = call.may_gather();
    } else if (!call.is_blocking()) {
        file.has_started_writes = file.has_started_writes || (call.writes && call.manner != Manner::split);
        file.last_request = call.manner;
        file.last_request_reads = !call.writes;
    }
    const int code = call_library(call);
    Sieve<false>::end_transfer();
    Sieve<true>::end_transfer();
    if (!is_open_mpi && call.manner == Manner::nonblocking_collective) {
        expect_requests_on(file);
    }
    return current_call.is_eventful ? Mends::walk(Aftermath{call, settle_losses(code)}) : code;
}

// One copy serves all the hooks.
__attribute__((noinline)) int take(const FileTransfer& call) {
    begin_call(call.writes ? Step::write : Step::read, &call.file);
    return end_call(Mends::concerns(call) ? Mends::walk(call) : carry_out(call));
}

// ompio's request may still be at work, but it is not this call's.
__attribute__((noinline)) int end_split(const FileTransfer& call) {
    begin_call(Step::none, nullptr);
    const MPI_Count count = std::exchange(call.file.count_at_end, unknown);
    const int code =
        std::exchange(call.file.has_ended_early, false) ? MPI_SUCCESS : Mends::walk(SplitEnd{call});
    if (count != unknown && call.status != nullptr) {
        set_bytes(*call.status, count);
    }
    return std::exchange(call.file.fails_at_end, false) ? call.file.raise(MPI_ERR_OTHER) : code;
}

// These have the signature of the library's call.
template <typename Function, const char* name>
struct Transferring;

template <typename... Others, const char* name>
struct Transferring<int(MPI_File, Others...), name> {
    static inline Next<int(MPI_File, Others...)> real{name};

    template <bool writes, Pointer pointer, Manner manner>
    static int transfer(MPI_File handle, Others... others) {
        File* const file = file_of(handle);
        if (file == nullptr) {
            return real.get()(handle, others...);
        }
        constexpr int first = pointer == Pointer::explicit_offset ? 1 : 0;
        const std::tuple given(others...);
        const auto count = std::get<first + 1>(given);
        FileTransfer call{writes,
                          pointer,
                          manner,
                          sizeof count > sizeof(int),
                          *file,
                          0,
                          const_cast<void*>(std::get<first>(given)),
                          count,
                          std::get<first + 2>(given),
                          nullptr,
                          nullptr};
        if constexpr (pointer == Pointer::explicit_offset) {
            call.offset = std::get<0>(given);
        }
        if constexpr (manner == Manner::independent || manner == Manner::collective) {
            call.status =
                std::get<first + 3>(given) != MPI_STATUS_IGNORE ? std::get<first + 3>(given) : nullptr;
        } else if constexpr (manner != Manner::split) {
            call.request = std::get<first + 3>(given);
        }
        return take(call);
    }

    template <bool writes, Pointer pointer>
    static int end(MPI_File handle, Others... others) {
        const auto [buffer, status] = std::tuple(others...);
        File* const file = file_of(handle);
        return file == nullptr
                   ? real.get()(handle, others...)
                   : end_split({writes, pointer, Manner::split, false, *file, 0, const_cast<void*>(buffer), 0,
                                MPI_Datatype{}, status != MPI_STATUS_IGNORE ? status : nullptr, nullptr});
    }
};

}  // namespace

__attribute__((noinline)) int FileTransfer::start() const { return carry_out(*this); }

int SplitEnd::start() const {
    auto* const entry = ends[call.writes][static_cast<int>(call.pointer)].get();
    return entry((Word)call.file.handle, (Word)call.buffer, word_for(call.status), 0, 0, 0);
}

}  // namespace shim

using namespace shim;

#define WRAP_AS(name, arity, ...)                                                 \
    static constexpr char real_##name[] = "PMPI_" #name;                          \
    using Transferring_##name = Transferring<decltype(PMPI_##name), real_##name>; \
    WRAP_IF(name, arity, watches_files, (Transferring_##name::__VA_ARGS__), void)

#if MPI_VERSION >= 4
#define WRAP_BOTH(name, ...) WRAP_AS(name, __VA_ARGS__) WRAP_AS(name##_c, __VA_ARGS__)
#else
#define WRAP_BOTH(name, ...) WRAP_AS(name, __VA_ARGS__)
#endif

#define WRAP_TRANSFER(name, arity, writes, pointer, manner) \
    WRAP_BOTH(name, arity, transfer<writes, Pointer::pointer, Manner::manner>)

#define WRAP_EVERY(verb, writes)                                                             \
    WRAP_TRANSFER(File_##verb##_at, 6, writes, explicit_offset, independent)                 \
    WRAP_TRANSFER(File_i##verb##_at, 6, writes, explicit_offset, nonblocking)                \
    WRAP_TRANSFER(File_##verb##_at_all, 6, writes, explicit_offset, collective)              \
    WRAP_TRANSFER(File_##verb##_at_all_begin, 5, writes, explicit_offset, split)             \
    WRAP_TRANSFER(File_i##verb##_at_all, 6, writes, explicit_offset, nonblocking_collective) \
    WRAP_TRANSFER(File_##verb, 5, writes, individual, independent)                           \
    WRAP_TRANSFER(File_i##verb, 5, writes, individual, nonblocking)                          \
    WRAP_TRANSFER(File_##verb##_all, 5, writes, individual, collective)                      \
    WRAP_TRANSFER(File_##verb##_all_begin, 4, writes, individual, split)                     \
    WRAP_TRANSFER(File_i##verb##_all, 5, writes, individual, nonblocking_collective)         \
    WRAP_TRANSFER(File_##verb##_shared, 5, writes, shared, independent)                      \
    WRAP_TRANSFER(File_i##verb##_shared, 5, writes, shared, nonblocking)                     \
    WRAP_TRANSFER(File_##verb##_ordered, 5, writes, shared, collective)                      \
    WRAP_TRANSFER(File_##verb##_ordered_begin, 4, writes, shared, split)                     \
    WRAP_AS(File_##verb##_at_all_end, 3, end<writes, Pointer::explicit_offset>)              \
    WRAP_AS(File_##verb##_all_end, 3, end<writes, Pointer::individual>)                      \
    WRAP_AS(File_##verb##_ordered_end, 3, end<writes, Pointer::shared>)

WRAP_EVERY(read, false)
WRAP_EVERY(write, true)
