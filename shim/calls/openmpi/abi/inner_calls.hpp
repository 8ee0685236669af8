// The calls inside Open MPI, and into the libraries below it, that the mends can take or make.
#pragma once

#include <sys/time.h>

#include "core/below.hpp"
#include "openmpi/abi/internals.hpp"

namespace shim {

// The progress engine runs a callback of low priority in every eighth round.
inline Next<int(int (*)())> add_to_progress{"opal_progress_register_lp"};
inline Next<int(int (*)())> remove_from_progress{"opal_progress_unregister"};
inline Next<int(void*)> poll_ucx_pool{OMPI_MAJOR_VERSION < 5 ? "ucp_worker_progress"
                                                             : "opal_common_ucx_wpool_progress"};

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
