// The calls that Open MPI's mends can take which have a symbol to hook: MPI's own, and those below it.
#pragma once

#include <sys/time.h>

#include "any/calls.hpp"
#include "core/below.hpp"
#include "openmpi/abi/internals.hpp"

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

struct SettingInfo {
    MPI_Win window;
    MPI_Info info;

    int start() const { return REAL(Win_set_info)(window, info); }
};

// A hook below MPI is in every process, whatever its MPI. A mend's `concerns` must be safe there.

struct SegmentCreation {
    void* descriptor;
    const char* path;
    std::size_t size;

    int start() const {
        static Next<int(void*, const char*, std::size_t)> next("opal_shmem_segment_create");
        return next.get()(descriptor, path, size);
    }
};

struct SegmentAttach {
    void* descriptor;

    void* start() const {
        static Next<void*(void*)> next("opal_shmem_segment_attach");
        return next.get()(descriptor);
    }
};

struct LocalCopy {
    Side source;
    Side target;

    int start() const { return copy(source, target); }
};

// UCX's status is one byte.
struct UcxTransfer {
    const Site& site;
    void* endpoint;
    void* buffer;
    std::size_t size;
    std::uint64_t address;
    void* key;

    signed char start() const { return site.forward<signed char>(endpoint, buffer, size, address, key); }
};

struct UcxWorkerFlush {
    const Site& site;
    void* worker;
    unsigned flags;
    void* callback;

    void* start() const { return site.forward<void*>(worker, flags, callback); }
};

// The workers that the windows of osc/ucx share, from the first window until MPI ends.
struct UcxPoolOpened {
    void* pool;
};

// Before 5.0 this is any worker.
struct UcxPoolClosing {
    void* pool;
};

// Gives whether the endpoint was closed.
struct UcxEndpointEnd {
    const Site& site;
    void* endpoint;

    bool start() const {
        site.forward<void>(endpoint);
        return true;
    }
};

// libevent's event_add.
struct TimerStart {
    const Site& site;
    void* event;
    const timeval* span;

    int start() const { return site.forward<int>(event, span); }
};

}  // namespace shim
