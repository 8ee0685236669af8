#include "mpich/abi/internals.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "core/relocations.hpp"
#include "mpich/abi/layouts.hpp"

namespace shim {

namespace {

const WindowFields* fields_of(MPI_Win window) {
    const char* size = nullptr;
    int found = 0;
    if (!knows_the_insides || REAL(Win_get_attr)(window, MPI_WIN_SIZE, &size, &found) != MPI_SUCCESS ||
        found == 0) {
        return nullptr;
    }
    const auto* fields = reinterpret_cast<const WindowFields*>(size - offsetof(WindowFields, copy_of_size));
    return fields->size == fields->copy_of_size && fields->attributes == nullptr ? fields : nullptr;
}

}  // namespace

MPI_Comm own_communicator_of(MPI_Win window) {
    const WindowFields* const fields = fields_of(window);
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
    const WindowFields* const fields = window != MPI_WIN_NULL ? fields_of(window) : nullptr;
    return window == MPI_WIN_NULL || (fields != nullptr && fields->communicator == nullptr);
}

bool is_set_to(const char* variable, std::initializer_list<std::string_view> values) {
    const char* value = getenv(variable);
    return value != nullptr && std::find(values.begin(), values.end(), value) != values.end();
}

bool is_named_as_a_part_of_mpi(std::string_view /*file_name*/) { return false; }

}  // namespace shim
