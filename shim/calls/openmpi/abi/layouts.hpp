// The layouts that only this folder reads. internals.hpp has those that the mends read too.
#pragma once

#include "openmpi/abi/internals.hpp"

namespace shim {

// The end of ompi_datatype_t and of ompi_op_t. They are found by their Fortran handles, and by their names.
// 6.0 keeps a type's name elsewhere, so there the end is found by what comes before it.
struct DatatypeEnd {
#if OMPI_MAJOR_VERSION >= 6
    TypeFacts facts;
    char inner_name[MPI_MAX_OBJECT_NAME];
    void* descriptions[7];
#endif
    int identifier;
    int fortran_handle;
#if OMPI_MAJOR_VERSION < 6
    void* unused[4];
    char name[MPI_MAX_OBJECT_NAME];
#endif
};

// The kernels for all types are followed by as many modules, and then by the kernels of the second kind.
constexpr int most_types = 64;
struct ReductionEnd {
    char name[MPI_MAX_OBJECT_NAME];
    int unused[2];
    int fortran_handle;
    Kernel* kernels[3 * most_types];
};

// ompi_osc_base_component_t
struct Component {
    int mca_version[3];
    char project[16];
    int project_version[3];
    char type[32];
    int type_version[3];
    char name[64];
    int version[3];
    int (*open)();
    void* close_and_query[2];
    int (*register_parameters)();
    char flags_and_reserve[32 + 36];
    int (*init)(bool has_progress_threads, bool has_threads);
    Selection selection;
};

// Predefined objects are padded to these sizes, which are part of the ABI.
constexpr std::size_t datatype_size = 512;
constexpr std::size_t reduction_size = 2048;
constexpr std::size_t window_size = 512;

// A stretch of ompi_osc_rdma_module_t. It is found by what the window's attributes say.
struct Parts {
    int locking_mode;
    bool has_same_unit;
    bool other_flags[7];
    int flavor;
    std::size_t size;
    Unit unit;
    // The last two are the leader's record and the rank's own. Releases before 4.1 lack the first.
    void* following[3];
};

// opal_class_t
struct Class {
    const char* name;
    void* unused[6];
    std::size_t size;
};

// pmix_value_t, pmix_info_t and pmix_proc_t, which begin alike in every PMIx since 2.0.
struct PmixValue {
    static constexpr std::uint16_t of_truth = 1, of_64_bits = 15;
    std::uint16_t type;
    std::uint64_t data[8];  // more than any has
};

struct PmixInfo {
    char key[512];
    std::uint32_t flags;
    PmixValue value;
};

struct PmixProcess {
    char job[256];
    std::uint32_t rank;
};

}  // namespace shim
