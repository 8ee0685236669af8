// Turns the functions that ompio's components call in each other into facts of the current call, and events.
#include "files/hooking.hpp"

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION <= 600
using namespace shim;

static void note_gathering(bool may_gather) {
    if (current_call.file != nullptr && current_call.manner == Manner::collective) {
        current_call.file->is_gathering = may_gather && current_call.file->ranks > 1;
    }
}

// It calls itself for the files of a shared pointer.
HOOK int mca_common_ompio_file_open(Word communicator, const char* path, Word mode, Word info, void* file,
                                    Word has_shared_pointer) {
    static Next<int(Word, const char*, Word, Word, void*, Word)> next("mca_common_ompio_file_open");
    if (current_call.step == Step::open) {
        if (Opened& opened = state_of_call<Opened>(); opened.ompios == nullptr) {
            opened.ompios = file;
            opened.path = path;
            Mends::tell(OmpioOpening{opened.communicator, path});
        } else if (std::strcmp(path, opened.path) != 0) {
            opened.has_opened_others = true;
        }
    }
    return next.get()(communicator, path, mode, info, file, has_shared_pointer);
}

// ompio begins an open with a duplicate of the program's communicator.
HOOK int ompi_comm_dup(MPI_Comm communicator, MPI_Comm* duplicate) {
    static Next<int(MPI_Comm, MPI_Comm*)> next("ompi_comm_dup");
    const int code = next.get()(communicator, duplicate);
    if (code == MPI_SUCCESS && current_call.step == Step::open) {
        Opened& opened = state_of_call<Opened>();
        if (communicator == opened.communicator && opened.duplicate == nullptr) {
            opened.duplicate = *duplicate;
        }
    }
    return code;
}

// A shared pointer may move data of its own before the part of an ordered call that is collective.
#define HOOK_TRANSFERS(verb)                                                                                 \
    HOOK int mca_common_ompio_file_##verb(Word file, Word buffer, Word count, Word type, Word status) {      \
        static Next<int(Word, Word, Word, Word, Word)> next("mca_common_ompio_file_" #verb);                 \
        if (current_call.step == Step::allocate) {                                                           \
            return Mends::walk(InnerCopy{Step::verb, next.get(), {file, buffer, count, type, status}});      \
        }                                                                                                    \
        current_call.is_on_own_data = true;                                                                  \
        note_gathering(false);                                                                               \
        const int code = next.get()(file, buffer, count, type, status);                                      \
        current_call.is_on_own_data = false;                                                                 \
        if (current_call.has_locked) {                                                                       \
            Mends::tell(OwnDataMoved{});                                                                     \
        }                                                                                                    \
        return code;                                                                                         \
    }                                                                                                        \
    HOOK int mca_common_ompio_file_##verb##_at_all(Word file, Word offset, Word buffer, Word count,          \
                                                   Word type, Word status) {                                 \
        static Next<int(Word, Word, Word, Word, Word, Word)> next("mca_common_ompio_file_" #verb "_at_all"); \
        note_gathering(true);                                                                                \
        return next.get()(file, offset, buffer, count, type, status);                                        \
    }

HOOK_TRANSFERS(read)
HOOK_TRANSFERS(write)

HOOK int ompi_fcoll_base_sort_iovec(iovec* pieces, int count, int* order) {
    static Next<int(iovec*, int, int*)> next("ompi_fcoll_base_sort_iovec");
    const int code = next.get()(pieces, count, order);
    if (code == MPI_SUCCESS && count > 0 && current_call.file != nullptr) {
        Mends::tell(SortedPieces{pieces, count, order});
    }
    return code;
}
#endif
