// The hooks on the MPI calls on files, for any family. system_hooks.cpp has those on libc.
#include "core/wrap.hpp"
#include "list.hpp"

namespace shim {
namespace {

// The mends share what they know of a file, so one that is on needs every hook.
bool watches_files() { return Mends::is_taken<FileOpening>() || Mends::is_taken<FileWrite>(); }

bool watches_counts() { return has_had_short_counts; }

int open_file(MPI_Comm communicator, const char* path, int mode, MPI_Info info, MPI_File* handle) {
    begin_call(Step::open, MPI_File{});
    return end_call(Mends::walk(FileOpening{communicator, path, mode, info, handle}));
}

int close_file(MPI_File* handle) {
    OpenFile* const file = handle != nullptr ? open_file_of(*handle) : nullptr;
    if (file == nullptr) {
        return REAL(File_close)(handle);
    }
    withdraw(*file);
    begin_call(Step::close, *handle);
    current_call.known_file = file;
    const int code = end_call(Mends::walk(FileClosing{handle, *file}));
    keep_past_close(*file);
    dispose_of(*file);
    return code;
}

int sync_file(MPI_File handle) {
    OpenFile* const file = open_file_of(handle);
    if (file == nullptr) {
        return REAL(File_sync)(handle);
    }
    begin_call(Step::sync, handle);
    return end_call(Mends::walk(FileSync{*file}));
}

int resize_file(MPI_File handle, MPI_Offset size) {
    const int code = REAL(File_set_size)(handle, size);
    if (const OpenFile* file = code == MPI_SUCCESS && has_open_losses() ? open_file_of(handle) : nullptr) {
        strike_beyond(*file, size);
    }
    return code;
}

template <typename Run>
AnyCall call_of(const Run& run) {
    return {[](const void* arguments) { return (*static_cast<const Run*>(arguments))(); }, &run};
}

// The argument of that type, or null if the call has none.
template <typename Wanted, typename... Arguments>
Wanted argument_among(Arguments... arguments) {
    Wanted found = nullptr;
    const auto consider = [&]([[maybe_unused]] auto argument) {
        if constexpr (std::is_same_v<decltype(argument), Wanted>) {
            found = argument;
        }
    };
    (consider(arguments), ...);
    return found;
}

// These have the signature of the library's call.
template <typename Function, const char* name>
struct Hooked;

template <typename First, typename... Others, const char* name>
struct Hooked<int(First, Others...), name> {
    static inline Next<int(First, Others...)> real{name};

    template <Step step>
    static int write(MPI_File handle, Others... others) {
        const auto run = [&] { return real.get()(handle, others...); };
        MPI_Status* const given = argument_among<MPI_Status*>(others...);
        MPI_Status* const status = given != MPI_STATUS_IGNORE ? given : nullptr;
        begin_call(step, handle, argument_among<const void*>(others...));
        const int code = Mends::walk(FileWrite{call_of(run), status});
        if (OpenFile* file =
                !is_open_mpi && step == Step::nonblocking_write ? current_call.file() : nullptr) {
            set_descriptor(*file, descriptor_inside(*file));
        }
        return end_call(code, status);
    }

    static int end_split_write(MPI_File handle, Others... others) {
        const auto run = [&] { return real.get()(handle, others...); };
        OpenFile* const file = open_file_of(handle);
        return file != nullptr ? Mends::walk(SplitWriteEnd{call_of(run), *file}) : run();
    }

    // ROMIO reads the counts of its own statuses.
    static int read_count(const MPI_Status* status, Others... others) {
        const int code = real.get()(status, others...);
        if (code == MPI_SUCCESS && !is_in_a_call()) {
            strike_loss_shown_by(*status);
        }
        return code;
    }
};

struct WhileCountsAreShort {
    template <typename... Words>
    static bool concerns(Words... /*words*/) {
        return short_counts.load(std::memory_order_relaxed) != 0;
    }
};

struct InsideACall {
    template <typename... Words>
    static bool concerns(Words... /*words*/) {
        return is_in_a_call();
    }
};

template <typename Call, typename... Parameters>
int walk(Parameters... arguments) {
    return Mends::walk(Call{arguments...});
}

}  // namespace
}  // namespace shim

using namespace shim;

#define WRAP_AS(name, arity, is_wanted, Sieve, ...)                   \
    static constexpr char real_##name[] = "PMPI_" #name;              \
    using Hooked_##name = Hooked<decltype(PMPI_##name), real_##name>; \
    WRAP_IF(name, arity, is_wanted, Hooked_##name::__VA_ARGS__, Sieve)

#if MPI_VERSION >= 4
#define WRAP_BOTH(name, ...) WRAP_AS(name, __VA_ARGS__) WRAP_AS(name##_c, __VA_ARGS__)
#else
#define WRAP_BOTH(name, ...) WRAP_AS(name, __VA_ARGS__)
#endif

#define WRAP_WRITE(step, name, arity) WRAP_BOTH(name, arity, watches_files, void, write<Step::step>)

WRAP(File_open, 5, watches_files, open_file)
WRAP(File_close, 1, watches_files, close_file)
WRAP(File_sync, 1, watches_files, sync_file)
WRAP(File_set_size, 2, watches_files, resize_file)
WRAP_WRITE(independent_write, File_write, 5)
WRAP_WRITE(independent_write, File_write_at, 6)
WRAP_WRITE(independent_write, File_write_shared, 5)
WRAP_WRITE(nonblocking_write, File_iwrite, 5)
WRAP_WRITE(nonblocking_write, File_iwrite_at, 6)
WRAP_WRITE(nonblocking_write, File_iwrite_shared, 5)
WRAP_WRITE(nonblocking_write, File_iwrite_all, 5)
WRAP_WRITE(nonblocking_write, File_iwrite_at_all, 6)
WRAP_WRITE(collective_write, File_write_all, 5)
WRAP_WRITE(collective_write, File_write_at_all, 6)
WRAP_WRITE(collective_write, File_write_ordered, 5)
WRAP_WRITE(split_write, File_write_all_begin, 4)
WRAP_WRITE(split_write, File_write_at_all_begin, 5)
WRAP_WRITE(split_write, File_write_ordered_begin, 4)

// A program that reads a count which is too low has been told of that loss.
WRAP_BOTH(Get_count, 3, watches_counts, WhileCountsAreShort, read_count)
WRAP_BOTH(Get_elements, 3, watches_counts, WhileCountsAreShort, read_count)
WRAP_AS(Get_elements_x, 3, watches_counts, WhileCountsAreShort, read_count)

template <typename... Wraps>
static void decide_again() {
    ((Wraps::template target<false> = Wraps::template decide<false>,
      Wraps::template target<true> = Wraps::template decide<true>),
     ...);
}

void shim::begin_to_watch_counts() {
    decide_again<Wrap_Get_count, Wrap_Get_elements, Wrap_Get_elements_x>();
#if MPI_VERSION >= 4
    decide_again<Wrap_Get_count_c, Wrap_Get_elements_c>();
#endif
}

// Hooks the PMPI_ name alone.
#define WRAP_INNER(name, arity, Call)                                                                     \
    static constexpr char name_##name[] = "PMPI_" #name;                                                  \
    using Wrap_##name = Wrap<decltype(PMPI_##name), watches_files, InsideACall, walk<Call>, name_##name>; \
    WRAP_ENTRY(PMPI_##name, name, arity, true)

#if !WATCHES_REDUCTIONS
WRAP_INNER(Allreduce, 6, InnerReduction)
#endif
WRAP_INNER(Bcast, 5, InnerBroadcast)

#ifdef OPEN_MPI
WRAP_AS(File_write_all_end, 3, watches_files, void, end_split_write)
WRAP_AS(File_write_at_all_end, 3, watches_files, void, end_split_write)
WRAP_AS(File_write_ordered_end, 3, watches_files, void, end_split_write)
#endif

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 6
// ompio begins an open with a duplicate of the program's communicator.
HOOK int ompi_comm_dup(MPI_Comm communicator, MPI_Comm* duplicate) {
    static Next<int(MPI_Comm, MPI_Comm*)> next("ompi_comm_dup");
    const int code = next.get()(communicator, duplicate);
    if (code == MPI_SUCCESS && current_call.step == Step::open && communicator == current_call.communicator &&
        current_call.duplicate == nullptr) {
        current_call.duplicate = *duplicate;
    }
    return code;
}

HOOK int ompi_comm_free(MPI_Comm* communicator) { return Mends::take(InnerRelease{communicator}); }

HOOK int mca_common_ompio_file_write(Word file, Word buffer, Word count, Word type, Word status) {
    static Next<int(Word, Word, Word, Word, Word)> next("mca_common_ompio_file_write");
    current_call.is_on_own_data = true;
    const int code = next.get()(file, buffer, count, type, status);
    current_call.is_on_own_data = false;
    return code;
}
#endif
