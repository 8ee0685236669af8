#include "internals.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "../../mpi_paths.hpp"

namespace shim {
namespace {

constexpr bool knows_this_release = OMPI_MAJOR_VERSION >= 3 && OMPI_MAJOR_VERSION <= 5 && sizeof(void*) == 8;

// The end of ompi_datatype_t, and of ompi_op_t up to its functions for the 8 integer types. What comes before
// them varies with the build, so they are found by their names and Fortran handles.
struct DatatypeEnd {
    int identifier;
    int fortran_handle;
    void* unused[4];
    char name[MPI_MAX_OBJECT_NAME];
};

struct ReductionEnd {
    char name[MPI_MAX_OBJECT_NAME];
    int unused[2];
    int fortran_handle;
    OwnReduction::Kernel* kernels[8];
};

// Predefined objects are padded to these sizes, which are part of the ABI.
constexpr std::size_t datatype_size = 512;
constexpr std::size_t reduction_size = 2048;

template <typename End>
End* end_in(void* object, std::size_t size, int fortran_handle) {
    for (std::size_t offset = 0; knows_this_release && offset + sizeof(End) <= size; offset += alignof(End)) {
        auto* const end = reinterpret_cast<End*>(static_cast<char*>(object) + offset);
        if (std::memcmp(end->name, "MPI_", 4) == 0 && end->fortran_handle == fortran_handle) {
            return end;
        }
    }
    return nullptr;
}

// The type's place in the table that leads from types to reduction functions.
int* table_entry_of(MPI_Datatype type) {
    constexpr int most_types = 64;
    const auto* end = end_in<DatatypeEnd>(type, datatype_size, REAL(Type_c2f)(type));
    int* const table = static_cast<int*>(find_first_definition("ompi_op_ddt_map"));
    const bool found =
        table != nullptr && end != nullptr && end->identifier > 0 && end->identifier < most_types;
    return found ? table + end->identifier : nullptr;
}

}  // namespace

int make_progress() {
    static Next<int()> progress("opal_progress");
    return progress.get() != nullptr ? progress.get()() : 0;
}

// Every component but sm names a new window "COMPONENT window CID".
Component component_serving(MPI_Win window) {
    char name[MPI_MAX_OBJECT_NAME] = {};
    int length = 0;
    REAL(Win_get_name)(window, name, &length);
    if (length == 0) {
        return Component::sm;
    }
    if (starts_with(name, "rdma ")) {
        return Component::rdma;
    }
    if (starts_with(name, "ucx ")) {
        return Component::ucx;
    }
    return starts_with(name, "pt2pt ") ? Component::pt2pt : Component::other;
}

bool is_on_one_node(MPI_Comm communicator) {
    static Next<bool(MPI_Group)> has_remote_peers("ompi_group_have_remote_peers");
    MPI_Group group = MPI_GROUP_NULL;
    if (has_remote_peers.get() == nullptr || REAL(Comm_group)(communicator, &group) != MPI_SUCCESS) {
        return false;
    }
    const bool spread = has_remote_peers.get()(group);
    REAL(Group_free)(&group);
    return !spread;
}

MPI_Datatype element_of(MPI_Datatype type) {
    static Next<MPI_Datatype(MPI_Datatype)> find("ompi_datatype_get_single_predefined_type_from_args");
    return find.get() != nullptr ? find.get()(type) : nullptr;
}

bool reduce_like(MPI_Datatype type, MPI_Datatype model) {
    int* const entry = table_entry_of(type);
    const int* const wanted = table_entry_of(model);
    if (entry == nullptr || wanted == nullptr || *wanted < 0 || *entry == *wanted) {
        return false;
    }
    *entry = *wanted;
    return true;
}

// A copy of MPI_MAXLOC, which no network does in hardware.
MPI_Op OwnReduction::handle() {
    if (void* made = object_.load(std::memory_order_acquire)) {
        return static_cast<MPI_Op>(made);
    }
    void* const copy = std::malloc(reduction_size);
    ReductionEnd* end = nullptr;
    if (copy != nullptr) {
        std::memcpy(copy, MPI_MAXLOC, reduction_size);
        end = end_in<ReductionEnd>(copy, reduction_size, REAL(Op_c2f)(MPI_MAXLOC));
    }
    if (end != nullptr) {
        std::fill(std::begin(end->kernels), std::end(end->kernels), kernel_);
    }
    if (void* none = nullptr; end == nullptr || !object_.compare_exchange_strong(none, copy)) {
        std::free(copy);
    }
    return static_cast<MPI_Op>(object_.load());
}

}  // namespace shim
