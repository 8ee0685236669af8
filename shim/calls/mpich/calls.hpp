// The calls that MPICH's mends can take. Their arguments are not yet checked.
#pragma once

#include "any/calls.hpp"
#include "core/below.hpp"
#include "mpich/abi/internals.hpp"

#define CUTS_LARGE_COUNTS (MPI_VERSION >= 4 && BASE_NUMVERSION < 40100000)

namespace shim {

// MPICH gives a freed window's handle to a later one, so a mend that keeps a state replaces it here.
struct Made {
    const Creation& creation;
    MPI_Win window;
};

template <bool exposes>
struct WithGroup {
    MPI_Group group;
    int assertion;
    MPI_Win window;

    int start() const {
        return exposes ? REAL(Win_post)(group, assertion, window) : REAL(Win_start)(group, assertion, window);
    }
};

using Post = WithGroup<true>;
using Start = WithGroup<false>;

struct FetchAndOp {
    const void* origin;
    void* result;
    MPI_Datatype type;
    int rank;
    MPI_Aint displacement;
    MPI_Op op;
    MPI_Win window;

    int start() const { return REAL(Fetch_and_op)(origin, result, type, rank, displacement, op, window); }
};

// NOLINTBEGIN(bugprone-narrowing-conversions): a count that goes as an int came as one

// MPI_Get_accumulate, or with a request MPI_Rget_accumulate.
struct Fetch {
    bool is_large;
    const void* origin;
    MPI_Count origin_count;
    MPI_Datatype origin_type;
    void* result;
    MPI_Count result_count;
    MPI_Datatype result_type;
    int rank;
    MPI_Aint displacement;
    MPI_Count target_count;
    MPI_Datatype target_type;
    MPI_Op op;
    MPI_Win window;
    MPI_Request* request = nullptr;

    int start() const {
#define ARGUMENTS                                                                                           \
    origin, origin_count, origin_type, result, result_count, result_type, rank, displacement, target_count, \
        target_type, op, window
        return request != nullptr ? EITHER_WIDTH(Rget_accumulate, ARGUMENTS, request)
                                  : EITHER_WIDTH(Get_accumulate, ARGUMENTS);
#undef ARGUMENTS
    }
};

// MPI_Accumulate, or with a request MPI_Raccumulate.
struct Accumulate {
    bool is_large;
    const void* origin;
    MPI_Count origin_count;
    MPI_Datatype origin_type;
    int rank;
    MPI_Aint displacement;
    MPI_Count target_count;
    MPI_Datatype target_type;
    MPI_Op op;
    MPI_Win window;
    MPI_Request* request = nullptr;

    int start() const {
#define ARGUMENTS origin, origin_count, origin_type, rank, displacement, target_count, target_type, op, window
        return request != nullptr ? EITHER_WIDTH(Raccumulate, ARGUMENTS, request)
                                  : EITHER_WIDTH(Accumulate, ARGUMENTS);
#undef ARGUMENTS
    }
};

// MPI_Rput, or else MPI_Rget.
template <bool puts>
struct WithRequest {
    bool is_large;
    std::conditional_t<puts, const void*, void*> buffer;
    MPI_Count count;
    MPI_Datatype type;
    int rank;
    MPI_Aint displacement;
    MPI_Count target_count;
    MPI_Datatype target_type;
    MPI_Win window;
    MPI_Request* request;

#define ARGUMENTS buffer, count, type, rank, displacement, target_count, target_type
    int start() const {
        if constexpr (puts) {
            return EITHER_WIDTH(Rput, ARGUMENTS, window, request);
        } else {
            return EITHER_WIDTH(Rget, ARGUMENTS, window, request);
        }
    }

    int start_without_request() const { return EITHER_WIDTH(Get, ARGUMENTS, window); }

    int start_as_atomic() const {
        if constexpr (puts) {
            return Accumulate{is_large, ARGUMENTS, MPI_REPLACE, window, request}.start();
        } else {
            return Fetch{is_large, nullptr, 0, MPI_BYTE, ARGUMENTS, MPI_NO_OP, window, request}.start();
        }
    }
#undef ARGUMENTS
};

// MPI_Put_c, or else MPI_Get_c.
template <bool puts>
struct LargeTransfer {
    std::conditional_t<puts, const void*, void*> buffer;
    MPI_Count count;
    MPI_Datatype type;
    int rank;
    MPI_Aint displacement;
    MPI_Count target_count;
    MPI_Datatype target_type;
    MPI_Win window;

#if CUTS_LARGE_COUNTS
    int start() const {
        if constexpr (puts) {
            return REAL(Put_c)(buffer, count, type, rank, displacement, target_count, target_type, window);
        } else {
            return REAL(Get_c)(buffer, count, type, rank, displacement, target_count, target_type, window);
        }
    }
#endif
};

using RequestPut = WithRequest<true>;
using RequestGet = WithRequest<false>;

// NOLINTEND(bugprone-narrowing-conversions)

inline MPI_Datatype type_in(const FetchAndOp& call) { return call.type; }
inline MPI_Datatype type_in(const Fetch& call) { return call.target_type; }
inline MPI_Datatype type_in(const Accumulate& call) { return call.target_type; }

inline void add_arguments(FirstCall& first, const FetchAndOp& call) {
    add_reduction(first, call.op, call.type);
}
inline void add_arguments(FirstCall& first, const Fetch& call) {
    add_reduction(first, call.op, call.target_type);
}
inline void add_arguments(FirstCall& first, const Accumulate& call) {
    add_reduction(first, call.op, call.target_type);
}

// The program starts a reduction that has no window, as MPI_Reduce.
struct Reduction {
    MPI_Datatype type;
    MPI_Op op;
};

inline void add_arguments(FirstCall& first, const Reduction& call) {
    add_reduction(first, call.op, call.type);
}

struct Lock {
    int type;
    int rank;
    int assertion;
    MPI_Win window;

    int start() const { return REAL(Win_lock)(type, rank, assertion, window); }
};

struct LockAll {
    int assertion;
    MPI_Win window;

    int start() const { return REAL(Win_lock_all)(assertion, window); }
};

struct SplitByType {
    MPI_Comm communicator;
    int type;
    int key;
    MPI_Info info;
    MPI_Comm* part;

    int start() const { return REAL(Comm_split_type)(communicator, type, key, info, part); }
};

// A call of PMPI_Type_contiguous, as a binding or ROMIO makes it.
struct InnerContiguous {
    Site site;
    int count;
    MPI_Datatype type;
    MPI_Datatype* made;

    int start() const { return site.forward<int>(count, type, made); }
};

// False if Hydra or Slurm says that the whole job is on this node.
inline bool may_span_nodes() {
    if (getenv("MPI_LOCALNRANKS") != nullptr) {
        return number_in("MPI_LOCALNRANKS", 0) != number_in("PMI_SIZE", 1);
    }
    return number_in("SLURM_STEP_NUM_NODES", 2) != 1;
}

// MPICH's own calls of UCX, whose status is one byte, and 0 for success.

struct UcxRegistration {
    Site site;
    void* context;
    const void* parameters;
    void* handle;

    signed char start() const { return site.forward<signed char>(context, parameters, handle); }
};

struct UcxWorkerCreation {
    Site site;
    void* context;
    const void* parameters;
    void** worker;

    signed char start() const { return site.forward<signed char>(context, parameters, worker); }
};

struct UcxDisconnection {
    Site site;
    void* endpoint;

    void* start() const { return site.forward<void*>(endpoint); }
};

struct UcxWorkerEnding {
    Site site;
    void* worker;

    void start() const { site.forward<void>(worker); }
};

struct UcxQuery {
    Site site;
    void* handle;
    void* attributes;

    signed char start() const { return site.forward<signed char>(handle, attributes); }
};

}  // namespace shim
