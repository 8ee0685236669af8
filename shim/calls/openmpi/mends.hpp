// The mends that wrap Open MPI's calls, one file each. The hooks files show where each one acts.
#pragma once

#include <optional>
#include <tuple>

#include "../mends.hpp"
#include "accumulation.hpp"

namespace shim {

// The handles that some mend wants to see, so that a hot call can tell in a few instructions that it is
// nobody's concern. Others may share a slot with them, and then merely take the longer way.
namespace watch {

// Volatile for the same reason as the pointers in wrap.hpp. A slot is set before its handle can be in use.
inline volatile bool slots[1U << 16U];  // Only the pages that are written take memory.

inline volatile bool& slot_of(Word handle) { return slots[static_cast<std::uint16_t>(handle)]; }
inline void add(const void* handle) { slot_of(reinterpret_cast<Word>(handle)) = true; }
inline bool has(const void* handle) { return slot_of(reinterpret_cast<Word>(handle)); }

// For WRAP_IF: whether any of the call's arguments at these places, counted from 0, is watched.
template <std::size_t... places>
struct AnyOf {
    template <typename... Arguments>
    static bool concerns(Arguments... arguments) {
        return (slot_of(std::get<places>(std::tuple(arguments...))) | ...);
    }
};

#define WATCHED(...) shim::watch::AnyOf<__VA_ARGS__>

}  // namespace watch

// fail_together.cpp. The first two go around a call that allocates a window, and the others are for OPAL's.
void begin_allocation();
int end_allocation(int code, MPI_Comm communicator, MPI_Win* window);
using CreateSegment = int(void*, const char*, std::size_t);
bool create_stand_in(void* descriptor, const char* path, std::size_t size, CreateSegment* create);
void note_attach(const void* descriptor);

// drop_nocheck.cpp
bool wants_post_checked();
int post_with_check(MPI_Group group, int assertion, MPI_Win window);
int start_with_check(MPI_Group group, int assertion, MPI_Win window);
int assertion_for_lock(int assertion, MPI_Win window);

// drop_no_locks.cpp: the same info, or a copy that the caller must free.
bool wants_no_locks_dropped();
MPI_Info without_no_locks(MPI_Info info);

// flush_each_lock.cpp. The flags keep a program that needs none of it on the short way.
inline volatile bool tracks_locks = false;
inline volatile bool has_tracked_a_lock = false;
bool wants_each_lock_flushed();
void expect_locks_on(const WindowFacts& facts);
void set_locked(MPI_Win window, int rank, bool is_locked);
int flush_each_lock(MPI_Win window);

// finish_fetches.cpp
bool wants_fetches_finished();
void count_single_lock(MPI_Win window, int change, bool is_exclusive);
int finish_fetch(int code, int rank, MPI_Win window);

// unlock_after_flush.cpp
void note_lock(MPI_Win window);
int unlock_after_flush(int rank, MPI_Win window);

// test_with_progress.cpp
bool wants_progress_in_test();
int test_with_progress(MPI_Win window, int* done);

// poll_with_progress.cpp
bool wants_progress_in_polls();
void note_poll();

// compare_by_sign.cpp
void correct_comparisons();

// Each function below that gives an optional has started the call, or gives nothing if it is not its concern.

// swap_under_lock.cpp
void choose_sizes_to_swap(WindowFacts& facts);
bool may_swap_under_lock(MPI_Datatype type);
std::optional<int> swap_under_lock(const Accumulation& call, const void* compared, const WindowFacts& facts);

// fetch_by_accumulate.cpp
std::optional<int> fetch_by_accumulate(const Accumulation& call, const WindowFacts& facts);

// split_pairs.cpp
void watch_padded_pairs();
std::optional<int> split_pairs(const Accumulation& call, const WindowFacts& facts);

// plain_bounds.cpp
std::optional<int> with_plain_bounds(const Accumulation& call, const WindowFacts& facts);

// copy_through_buffer.cpp
using LocalCopy = int(const void*, int, MPI_Datatype, void*, int, MPI_Datatype);
int copy_through_buffer(LocalCopy* copy, const Side& source, const Side& target);

// finish_emulated_transfers.cpp
inline std::atomic<bool> transfers_are_emulated{false};
void note_ucx_window_on_own_memory();
int finish_emulated_transfer(int status, void* endpoint);

// query_first_part.cpp
bool wants_first_part_queried();
int query_first_part(MPI_Win window, int rank, MPI_Aint* size, int* unit, void* base);

// pace_requests.cpp
bool wants_requests_paced();
int pace_requests(int code, MPI_Win window);

}  // namespace shim
