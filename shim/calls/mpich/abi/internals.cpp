#include "mpich/abi/internals.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

namespace shim {

namespace {

// The attribute MPI_WIN_SIZE is the address of a field of MPIR_Win, which has these before it.
struct Fields {
    MPI_Aint size;
    int unit;
    void* attributes;
    const std::uint32_t* communicator;  // An object starts with MPICH's own handle for it.
    int copy_of_unit;
    MPI_Aint copy_of_size;
};

const Fields* fields_of(MPI_Win window) {
    const char* size = nullptr;
    int found = 0;
    if (!knows_the_insides || REAL(Win_get_attr)(window, MPI_WIN_SIZE, &size, &found) != MPI_SUCCESS ||
        found == 0) {
        return nullptr;
    }
    const auto* fields = reinterpret_cast<const Fields*>(size - offsetof(Fields, copy_of_size));
    return fields->size == fields->copy_of_size && fields->attributes == nullptr ? fields : nullptr;
}

}  // namespace

MPI_Comm own_communicator_of(MPI_Win window) {
    const Fields* const fields = fields_of(window);
    const bool fits = fields != nullptr && fields->communicator != nullptr &&
                      reinterpret_cast<Word>(fields->communicator) % alignof(void*) == 0;
    constexpr std::uint32_t kind_of_object = 0x3c000000;
    constexpr std::uint32_t kind_of_communicator = 0x04000000;
    if (!fits || (*fields->communicator & kind_of_object) != kind_of_communicator) {
        return MPI_COMM_NULL;
    }
    return (MPI_Comm)(has_standard_abi ? (Word)fields->communicator : Word{*fields->communicator});
}

bool lacks_a_communicator(MPI_Win window) {
    const Fields* const fields = window != MPI_WIN_NULL ? fields_of(window) : nullptr;
    return window == MPI_WIN_NULL || (fields != nullptr && fields->communicator == nullptr);
}

bool is_set_to(const char* variable, std::initializer_list<std::string_view> values) {
    const char* value = getenv(variable);
    return value != nullptr && std::find(values.begin(), values.end(), value) != values.end();
}

}  // namespace shim
