// Every symbol that librmaguard-calls.so exports.
#include "mends.hpp"
#include "wrap.hpp"

#define HOOK extern "C" __attribute__((visibility("default")))

namespace shim {
namespace {

bool mends_allocation() { return FailTogether::is_wanted() || wants_reserved_pages(); }

template <bool shared>
int allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm communicator, void* base, MPI_Win* window) {
    auto* const call = shared ? REAL(Win_allocate_shared) : REAL(Win_allocate);
    int code = MPI_SUCCESS;
    {
        const FailTogether together;
        code = together.outcome(call(size, unit, info, communicator, base, window), communicator, window);
    }
    return code == MPI_SUCCESS && wants_reserved_pages() ? reserve_pages(size, communicator, base, window)
                                                         : code;
}

Next<int(void*, const char*, std::size_t)> next_segment_create("opal_shmem_segment_create");
Next<void*(void*)> next_segment_attach("opal_shmem_segment_attach");

}  // namespace
}  // namespace shim

WRAP(Win_allocate, 6, shim::mends_allocation, shim::allocate<false>)
WRAP(Win_allocate_shared, 6, shim::mends_allocation, shim::allocate<true>)

WRAP(Win_post, 3, shim::wants_nocheck_dropped, shim::post_with_check)
WRAP(Win_start, 3, shim::wants_nocheck_dropped, shim::start_with_check)
WRAP(Win_test, 2, shim::wants_progress_in_test, shim::test_with_progress)

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    auto* const create = shim::next_segment_create.get();
    const int result = create(descriptor, path, size);
    return result != 0 && shim::FailTogether::create_stand_in(descriptor, path, size, create) ? 0 : result;
}

HOOK void* opal_shmem_segment_attach(void* descriptor) {
    shim::FailTogether::note_attach(descriptor);
    return shim::next_segment_attach.get()(descriptor);
}
