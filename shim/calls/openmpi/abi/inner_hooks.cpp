// The hooks inside Open MPI, and on the libraries below it.
#include "core/take.hpp"

using namespace shim;

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    return Mends::take(SegmentCreation{descriptor, path, size});
}

HOOK void* opal_shmem_segment_attach(void* descriptor) { return Mends::take(SegmentAttach{descriptor}); }

// Only where it is needed, since puts and gets come this way.
#if OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION == 0
HOOK int ompi_datatype_sndrcv(const void* source, int source_count, MPI_Datatype source_type, void* target,
                              int target_count, MPI_Datatype target_type) {
    return Mends::take(LocalCopy{{source, source_count, source_type}, {target, target_count, target_type}});
}
#endif

void shim::hook_libraries_below() {
    Below<Mends, TimerStart, int(void*, const timeval*)>::hook("event_add");
    Below<Mends, TimerStart, int(void*, const timeval*), 1>::hook("opal_libevent2022_event_add");
    using Transfer = signed char(void*, void*, std::size_t, std::uint64_t, void*);
    Below<Mends, UcxTransfer, Transfer>::hook("ucp_put_nbi");
    Below<Mends, UcxTransfer, Transfer, 1>::hook("ucp_get_nbi");
    Below<Mends, UcxWorkerFlush, void*(void*, unsigned, void*)>::hook("ucp_worker_flush_nb");
}
