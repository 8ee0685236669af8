// The calls inside Open MPI, and into the libraries below it, that the mends can take.
#pragma once

#include <sys/time.h>

#include "core/below.hpp"
#include "openmpi/abi/internals.hpp"

namespace shim {

// Once MPI has loaded its components.
void hook_libraries_below();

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
    Site site;
    void* endpoint;
    void* buffer;
    std::size_t size;
    std::uint64_t address;
    void* key;

    signed char start() const { return site.forward<signed char>(endpoint, buffer, size, address, key); }
};

struct UcxWorkerFlush {
    Site site;
    void* worker;
    unsigned flags;
    void* callback;

    void* start() const { return site.forward<void*>(worker, flags, callback); }
};

// libevent's event_add.
struct TimerStart {
    Site site;
    void* event;
    const timeval* span;

    int start() const { return site.forward<int>(event, span); }
};

}  // namespace shim
