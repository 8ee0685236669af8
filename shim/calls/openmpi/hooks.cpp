// The hooks on the making of Open MPI's windows, and on their epochs.
#include "../wrap.hpp"
#include "internals.hpp"
#include "mends.hpp"

namespace shim {

Creation::Creation(MPI_Comm communicator, MPI_Info info, int flavor)
    : communicator_(communicator), info_(without_no_locks(info)), users_info_(info), flavor_(flavor) {
    // Before the call, since a faster rank's first accumulate may arrive inside it.
    correct_comparisons();
    begin_allocation();
}

Creation::~Creation() {
    if (info_ != users_info_) {
        REAL(Info_free)(&info_);
    }
}

int Creation::outcome(int code, MPI_Win* window) const { return end_allocation(code, communicator_, window); }

void Creation::describe(MPI_Win window, WindowFacts& facts) const {
    facts.component = component_serving(window);
    facts.is_on_one_node = facts.component == Component::rdma && is_on_one_node(communicator_);
    facts.is_mapped_by_all = facts.is_on_one_node && flavor_ == MPI_WIN_FLAVOR_ALLOCATE;
    facts.is_dynamic = flavor_ == MPI_WIN_FLAVOR_DYNAMIC;
    choose_sizes_to_swap(facts);
    if (facts.component == Component::ucx && (facts.is_dynamic || flavor_ == MPI_WIN_FLAVOR_CREATE)) {
        note_ucx_window_on_own_memory();
    }
    expect_locks_on(facts);
    if (facts.component == Component::ucx || facts.component == Component::pt2pt) {
        watch::add(window);
    }
    if (facts.component == Component::rdma) {
        watch_padded_pairs();
    }
    if (wants_progress_in_polls()) {
        watch::add(MPI_NO_OP);
    }
}

void release(const WindowFacts& /*of_freed_window*/) {}

namespace {

bool has_pt2pt() { return OMPI_MAJOR_VERSION < 5; }
bool sees_locks() { return has_pt2pt() || wants_each_lock_flushed() || wants_fetches_finished(); }

template <std::size_t place>
struct LockMatters {
    template <typename... Arguments>
    static bool concerns(Arguments... arguments) {
        return WATCHED(place)::concerns(arguments...) | tracks_locks;
    }
};

struct LocksAreTracked {
    static bool concerns(Word /*window*/) { return has_tracked_a_lock; }
};

struct AssertsNocheck {
    static bool concerns(Word /*group*/, Word assertion, Word /*window*/) {
        return (assertion & MPI_MODE_NOCHECK) != 0;
    }
};

int lock(int kind, int rank, int assertion, MPI_Win window) {
    const int code = REAL(Win_lock)(kind, rank, assertion_for_lock(assertion, window), window);
    if (code == MPI_SUCCESS && rank != MPI_PROC_NULL) {
        note_lock(window);
        set_locked(window, rank, true);
        count_single_lock(window, 1, kind == MPI_LOCK_EXCLUSIVE);
    }
    return code;
}

int unlock(int rank, MPI_Win window) {
    set_locked(window, rank, false);
    const int code = unlock_after_flush(rank, window);
    if (code == MPI_SUCCESS && rank != MPI_PROC_NULL) {
        count_single_lock(window, -1, false);
    }
    return code;
}

int flush_all(MPI_Win window) {
    const int code = flush_each_lock(window);
    return code != MPI_SUCCESS ? code : REAL(Win_flush_all)(window);
}

int flush_local_all(MPI_Win window) {
    const int code = flush_each_lock(window);
    return code != MPI_SUCCESS ? code : REAL(Win_flush_local_all)(window);
}

int lock_all(int assertion, MPI_Win window) {
    return REAL(Win_lock_all)(assertion_for_lock(assertion, window), window);
}

int set_info(MPI_Win window, MPI_Info info) {
    MPI_Info hints = without_no_locks(info);
    const int code = REAL(Win_set_info)(window, hints);
    if (hints != info) {
        REAL(Info_free)(&hints);
    }
    return code;
}

Next<CreateSegment> next_segment_create("opal_shmem_segment_create");
Next<void*(void*)> next_segment_attach("opal_shmem_segment_attach");

}  // namespace
}  // namespace shim

WRAP_IF(Win_post, 3, shim::wants_post_checked, shim::post_with_check, shim::AssertsNocheck)
WRAP_IF(Win_start, 3, shim::wants_post_checked, shim::start_with_check, shim::AssertsNocheck)
WRAP(Win_test, 2, shim::wants_progress_in_test, shim::test_with_progress)
WRAP_IF(Win_lock, 4, shim::sees_locks, shim::lock, shim::LockMatters<3>)
WRAP_IF(Win_lock_all, 2, shim::has_pt2pt, shim::lock_all, WATCHED(1))
WRAP_IF(Win_unlock, 2, shim::sees_locks, shim::unlock, shim::LockMatters<1>)
WRAP_IF(Win_flush_all, 1, shim::wants_each_lock_flushed, shim::flush_all, shim::LocksAreTracked)
WRAP_IF(Win_flush_local_all, 1, shim::wants_each_lock_flushed, shim::flush_local_all, shim::LocksAreTracked)
WRAP(Win_shared_query, 5, shim::wants_first_part_queried, shim::query_first_part)
WRAP(Win_set_info, 2, shim::wants_no_locks_dropped, shim::set_info)

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    auto* const create = shim::next_segment_create.get();
    const int result = create(descriptor, path, size);
    return result != 0 && shim::create_stand_in(descriptor, path, size, create) ? 0 : result;
}

HOOK void* opal_shmem_segment_attach(void* descriptor) {
    shim::note_attach(descriptor);
    return shim::next_segment_attach.get()(descriptor);
}
