// The hooks on the MPI calls on files, for any family. transfer_hooks.cpp has those that read and write, and
// system_hooks.cpp those on libc.
#include <cstring>

#include "files/hooking.hpp"

namespace shim {
namespace {

bool watches_counts() { return has_had_short_counts; }

__attribute__((noinline)) int open_file(MPI_Comm communicator, const char* path, int mode, MPI_Info info,
                                        MPI_File* handle) {
    begin_call(Step::open, MPI_File{});
    return end_call(Mends::walk(FileOpening{communicator, path, mode, info, handle}));
}

int close_for_writing(MPI_File* handle) {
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

__attribute__((noinline)) int close_file(MPI_File* handle) {
    int owed = MPI_SUCCESS;
    if (Handle* const file = handle != nullptr ? handle_of(*handle) : nullptr) {
        Mends::tell(LastUse{*file, owed});
        remove_handle(*file);
    }
    const int code = close_for_writing(handle);
    return code != MPI_SUCCESS ? code : owed;
}

int delete_file(const char* path, MPI_Info info) { return Mends::walk(FileRemoval{path, info}); }

__attribute__((noinline)) int set_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype etype,
                                       MPI_Datatype filetype, const char* representation, MPI_Info info) {
    Handle* const file = handle_of(handle);
    const auto is_given = [](MPI_Datatype type) {
        return type != MPI_DATATYPE_NULL && type != MPI_Datatype{};
    };
    return file != nullptr && is_given(etype) && is_given(filetype) && representation != nullptr
               ? Mends::walk(ViewChange{{displacement, etype, filetype, representation}, *file, info})
               : REAL(File_set_view)(handle, displacement, etype, filetype, representation, info);
}

int get_view(MPI_File handle, MPI_Offset* displacement, MPI_Datatype* etype, MPI_Datatype* filetype,
             char* representation) {
    const int code = REAL(File_get_view)(handle, displacement, etype, filetype, representation);
    const Handle* const file = code == MPI_SUCCESS ? handle_of(handle) : nullptr;
    if (file != nullptr && file->given_view.representation != nullptr) {
        const ViewTypes& given = file->given_view;
        release_type(*etype);
        release_type(*filetype);
        *displacement = given.displacement != MPI_DISPLACEMENT_CURRENT ? given.displacement : *displacement;
        *etype = copy_of(given.etype);
        *filetype = copy_of(given.filetype);
        std::memcpy(representation, given.representation, std::strlen(given.representation) + 1);
    }
    return code;
}

int get_type_extent(MPI_File handle, MPI_Datatype type, MPI_Aint* extent) {
    const Handle* const file = handle_of(handle);
    return file != nullptr ? Mends::walk(ExtentQuery{*file, type, extent, false})
                           : REAL(File_get_type_extent)(handle, type, extent);
}

#if MPI_VERSION >= 4
int get_large_type_extent(MPI_File handle, MPI_Datatype type, MPI_Count* extent) {
    const Handle* const file = handle_of(handle);
    return file != nullptr ? Mends::walk(ExtentQuery{*file, type, extent, true})
                           : REAL(File_get_type_extent_c)(handle, type, extent);
}
#endif

template <bool is_shared>
int seek(MPI_File handle, MPI_Offset offset, int whence) {
    return Mends::walk(Seek{handle, handle_of(handle), is_shared, offset, whence});
}

int preallocate(MPI_File handle, MPI_Offset size) {
    return Mends::walk(Preallocation{handle, handle_of(handle), size});
}

int set_atomicity(MPI_File handle, int flag) {
    const int code = REAL(File_set_atomicity)(handle, flag);
    if (Handle* const file = code == MPI_SUCCESS ? handle_of(handle) : nullptr) {
        file->is_atomic = flag != 0;
        if (file->is_atomic) {
            Mends::tell(AtomicMode{*file});
        }
    }
    return code;
}

__attribute__((noinline)) int sync_file(MPI_File handle) {
    OpenFile* const file = open_file_of(handle);
    if (file == nullptr) {
        return REAL(File_sync)(handle);
    }
    begin_call(Step::sync, handle);
    return end_call(Mends::walk(FileSync{*file}));
}

int resize_file(MPI_File handle, MPI_Offset size) {
    if (Handle* const file = handle_of(handle)) {
        Mends::tell(Resizing{*file});
    }
    const int code = REAL(File_set_size)(handle, size);
    if (const OpenFile* file = code == MPI_SUCCESS && has_open_losses() ? open_file_of(handle) : nullptr) {
        strike_beyond(*file, size);
    }
    return code;
}

// These have the signature of the library's call.
template <typename Function, const char* name>
struct Hooked;

template <typename First, typename... Others, const char* name>
struct Hooked<int(First, Others...), name> {
    static inline Next<int(First, Others...)> real{name};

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

WRAP(File_open, 5, watches_files, open_file)
WRAP(File_close, 1, watches_files, close_file)
WRAP(File_sync, 1, watches_files, sync_file)
WRAP(File_set_size, 2, watches_files, resize_file)
WRAP(File_delete, 2, watches_files, delete_file)
WRAP(File_set_view, 6, watches_files, set_view)
WRAP(File_get_view, 5, watches_files, get_view)
WRAP(File_get_type_extent, 3, watches_files, get_type_extent)
#if MPI_VERSION >= 4
WRAP(File_get_type_extent_c, 3, watches_files, get_large_type_extent)
#endif
WRAP(File_seek, 3, watches_files, seek<false>)
WRAP(File_seek_shared, 3, watches_files, seek<true>)
WRAP(File_preallocate, 2, watches_files, preallocate)
WRAP(File_set_atomicity, 2, watches_files, set_atomicity)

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

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION <= 600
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
    current_call.is_on_own_data = current_call.has_met_own_data = true;
    const int code = next.get()(file, buffer, count, type, status);
    current_call.is_on_own_data = false;
    return code;
}

HOOK int mca_common_ompio_file_read(Word file, Word buffer, Word count, Word type, Word status) {
    static Next<int(Word, Word, Word, Word, Word)> next("mca_common_ompio_file_read");
    current_call.has_met_own_data = true;
    return next.get()(file, buffer, count, type, status);
}

// An ordered read comes here with the offset that the shared pointer has given it.
HOOK int mca_common_ompio_file_read_at_all(Word file, MPI_Offset offset, Word buffer, Word count, Word type,
                                           Word status) {
    static Next<int(Word, MPI_Offset, Word, Word, Word, Word)> next("mca_common_ompio_file_read_at_all");
    current_call.shared_offset = offset;
    current_call.has_shared_offset = true;
    return next.get()(file, offset, buffer, count, type, status);
}

HOOK int ompi_fcoll_base_sort_iovec(iovec* pieces, int count, int* order) {
    static Next<int(iovec*, int, int*)> next("ompi_fcoll_base_sort_iovec");
    const int code = next.get()(pieces, count, order);
    if (code == MPI_SUCCESS) {
        Mends::tell(SortedPieces{pieces, count, order});
    }
    return code;
}

// Each new view decides how many ranks gather the data of a collective write.
HOOK int mca_common_ompio_finalize_initial_grouping(Word file, int groups, Word members) {
    static Next<int(Word, int, Word)> next("mca_common_ompio_finalize_initial_grouping");
    current_call.aggregators = groups;
    return next.get()(file, groups, members);
}
#endif
