// The hooks inside Open MPI, and on the libraries below it.
#include "core/take.hpp"

using namespace shim;

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    return Mends::take(SegmentCreation{descriptor, path, size});
}

TAKE_BELOW(event_add, TimerStart, int, (void* event, const timeval* span), event, span)
#if OMPI_MAJOR_VERSION < 5
TAKE_BELOW(opal_libevent2022_event_add, TimerStart, int, (void* event, const timeval* span), event, span)
#endif

HOOK void* opal_shmem_segment_attach(void* descriptor) { return Mends::take(SegmentAttach{descriptor}); }

// Only where they are needed, since puts and gets come these ways.
#if OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION == 0
HOOK int ompi_datatype_sndrcv(const void* source, int source_count, MPI_Datatype source_type, void* target,
                              int target_count, MPI_Datatype target_type) {
    return Mends::take(LocalCopy{{source, source_count, source_type}, {target, target_count, target_type}});
}
#endif

#if OMPI_MAJOR_VERSION == 4
#define UCX_TRANSFER(name)                                                                                   \
    TAKE_BELOW(name, UcxTransfer, signed char,                                                               \
               (void* endpoint, void* buffer, std::size_t size, std::uint64_t address, void* key), endpoint, \
               buffer, size, address, key)

UCX_TRANSFER(ucp_put_nbi)
UCX_TRANSFER(ucp_get_nbi)
TAKE_BELOW(ucp_worker_flush_nb, UcxWorkerFlush, void*, (void* worker, unsigned flags, void* callback), worker,
           flags, callback)
#endif
