// The calls that Open MPI's mends can take which have a public symbol to hook.
#pragma once

#include "any/calls.hpp"
#include "openmpi/abi/inner_calls.hpp"

namespace shim {

// MPI_Type_vector, or MPI_Type_create_hvector if the stride is in bytes.
struct VectorType {
    bool is_in_bytes;
    bool is_large;
    MPI_Count blocks;
    MPI_Count length;
    MPI_Count stride;
    MPI_Datatype old_type;
    MPI_Datatype* type;

    int start() const {
        // NOLINTBEGIN(bugprone-narrowing-conversions): they came as narrow as that
        return is_in_bytes ? EITHER_WIDTH(Type_create_hvector, blocks, length, stride, old_type, type)
                           : EITHER_WIDTH(Type_vector, blocks, length, stride, old_type, type);
        // NOLINTEND(bugprone-narrowing-conversions)
    }
};

// The large-count form of a put or a get. The plain forms have no symbol here, and so cost nothing.
struct LargeTransfer {
    bool is_put;
    bool gives_request;
    Side local;
    int rank;
    MPI_Aint displacement;
    Side target;
    MPI_Win window;
    MPI_Request* request;

    LargeTransfer(bool is_put, bool gives_request, const void* buffer, MPI_Count count, MPI_Datatype type,
                  int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type,
                  MPI_Win window, MPI_Request* request = nullptr)
        : is_put(is_put),
          gives_request(gives_request),
          local(buffer, static_cast<Count>(count), type),
          rank(rank),
          displacement(displacement),
          target(nullptr, static_cast<Count>(target_count), target_type),
          window(window),
          request(request) {}

    int start() const;
};

// A collective is about to reduce, in a process that has met another job. A mend may change how.
struct CollectiveReduction {
    MPI_Datatype& type;
    MPI_Op& op;
    MPI_Comm communicator;
};

struct SettingInfo {
    MPI_Win window;
    MPI_Info info;

    int start() const { return REAL(Win_set_info)(window, info); }
};

}  // namespace shim
