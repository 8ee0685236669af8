#include "mpich/internals.hpp"

#include <cstddef>

namespace shim {

// The attribute MPI_WIN_SIZE is the address of a field of MPIR_Win, which has these before it.
MPI_Comm own_communicator_of(MPI_Win window) {
    struct Fields {
        MPI_Aint size;
        int unit;
        void* attributes;
        const MPI_Comm* communicator;  // An object starts with its handle.
        int copy_of_unit;
        MPI_Aint copy_of_size;
    };
    const char* size = nullptr;
    int found = 0;
    if (!knows_the_insides || REAL(Win_get_attr)(window, MPI_WIN_SIZE, &size, &found) != MPI_SUCCESS ||
        found == 0) {
        return MPI_COMM_NULL;
    }
    const auto& fields = *reinterpret_cast<const Fields*>(size - offsetof(Fields, copy_of_size));
    const bool fits = fields.size == fields.copy_of_size && fields.attributes == nullptr &&
                      fields.communicator != nullptr &&
                      reinterpret_cast<Word>(fields.communicator) % alignof(void*) == 0;
    constexpr std::uint32_t kind_of_object = 0x3c000000;
    return fits && (*fields.communicator & kind_of_object) == (MPI_COMM_WORLD & kind_of_object)
               ? *fields.communicator
               : MPI_COMM_NULL;
}

}  // namespace shim
