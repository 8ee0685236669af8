// The symbols that are hooked for Open MPI alone. window_hooks.cpp has the calls on a window.
#include "core/head_count.hpp"
#include "core/take.hpp"

namespace shim {
namespace {

bool world_is_guarded = false;

}  // namespace

void prepare_for_mends(const Started& started) {
    learn_the_insides();
    if (!started.is_session && has_learnt_the_insides()) {
        const InternalTags tags;
        world_is_guarded = count_heads(MPI_COMM_WORLD, InternalTags::unused);
    }
}

bool all_are_guarded(MPI_Comm communicator) {
    return world_is_guarded && !(has_met_other_jobs() && spans_jobs(communicator));
}

bool all_are_guarded_in(const Creation& creation) { return all_are_guarded(creation.communicator); }

}  // namespace shim

using namespace shim;

TAKE(Type_vector, 5, VectorType, false, false)
TAKE(Type_create_hvector, 5, VectorType, true, false)
#if MPI_VERSION >= 4
TAKE(Type_vector_c, 5, VectorType, false, true)
TAKE(Type_create_hvector_c, 5, VectorType, true, true)
TAKE(Put_c, 8, LargeTransfer, true, false)
TAKE(Get_c, 8, LargeTransfer, false, false)
TAKE(Rput_c, 9, LargeTransfer, true, true)
TAKE(Rget_c, 9, LargeTransfer, false, true)

int LargeTransfer::start() const {
#define ARGUMENTS local.buffer, local.count, local.type, rank, displacement, target.count, target.type, window
    if (gives_request) {
        return is_put ? REAL(Rput_c)(ARGUMENTS, request) : REAL(Rget_c)(ARGUMENTS, request);
    }
    return is_put ? REAL(Put_c)(ARGUMENTS) : REAL(Get_c)(ARGUMENTS);
#undef ARGUMENTS
}
#endif
TAKE(Win_set_info, 2, SettingInfo)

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

HOOK void ucp_worker_destroy(void* worker) {
    const Site& site = THIS_SITE(ucp_worker_destroy);
    Mends::tell(UcxPoolClosing{worker});
    site.forward<void>(worker);
}
#endif

#if OMPI_MAJOR_VERSION >= 4
TAKE_BELOW(ucp_ep_destroy, UcxEndpointEnd, void, (void* endpoint), endpoint)
#endif

#if OMPI_MAJOR_VERSION >= 5
HOOK int opal_common_ucx_wpool_init(void* pool) {
    static Next<int(void*)> next("opal_common_ucx_wpool_init");
    const int code = next.get()(pool);
    if (code == 0) {
        Mends::tell(UcxPoolOpened{pool});
    }
    return code;
}

HOOK void opal_common_ucx_wpool_finalize(void* pool) {
    static Next<void(void*)> next("opal_common_ucx_wpool_finalize");
    Mends::tell(UcxPoolClosing{pool});
    next.get()(pool);
}
#endif
