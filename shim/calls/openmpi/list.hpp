// Open MPI's mends, in the order in which a call meets them. Each gets the call as those before it have left
// it.
#pragma once

#include "any/mends/keep_session.hpp"
#include "any/mends/reserve_pages.hpp"
#include "files/mends/fail_at_exit.hpp"
#include "files/mends/finish_writes.hpp"
#include "files/mends/private_semaphore.hpp"
#include "files/mends/report_lost_writes.hpp"
#include "openmpi/mends/avoid_wrong_atomics.hpp"
#include "openmpi/mends/close_empty_epoch.hpp"
#include "openmpi/mends/compare_by_sign.hpp"
#include "openmpi/mends/complete_at_once.hpp"
#include "openmpi/mends/copy_through_buffer.hpp"
#include "openmpi/mends/drain_before_free.hpp"
#include "openmpi/mends/drop_no_locks.hpp"
#include "openmpi/mends/drop_nocheck.hpp"
#include "openmpi/mends/fail_together.hpp"
#include "openmpi/mends/fetch_by_accumulate.hpp"
#include "openmpi/mends/finish_emulated_transfers.hpp"
#include "openmpi/mends/finish_fetches.hpp"
#include "openmpi/mends/flush_each_lock.hpp"
#include "openmpi/mends/lone_window.hpp"
#include "openmpi/mends/pace_requests.hpp"
#include "openmpi/mends/plain_bounds.hpp"
#include "openmpi/mends/poll_with_progress.hpp"
#include "openmpi/mends/query_first_part.hpp"
#include "openmpi/mends/split_pairs.hpp"
#include "openmpi/mends/step_in_pairs.hpp"
#include "openmpi/mends/swap_under_lock.hpp"
#include "openmpi/mends/test_with_progress.hpp"
#include "openmpi/mends/unlock_after_flush.hpp"
#include "openmpi/mends/wrap_sums.hpp"

namespace shim {

// clang-format off
using Mends = List<
    LoneWindow,
    DropNoLocks,
    ReservePages,
    FailTogether,
    KeepSession,
    FailAtExit,
    ReportLostWrites,
    FinishWrites,
    PrivateSemaphore,
    WrapSums,
    StepInPairs,
    CopyThroughBuffer,
    PollWithProgress,
    TestWithProgress,
    DropNocheck,
    CloseEmptyEpoch,
    UnlockAfterFlush,
    FlushEachLock,
    DrainBeforeFree,
    QueryFirstPart,
    CompleteAtOnce,
    PaceRequests,
    CompareBySign,
    SwapUnderLock,
    FinishFetches,
    FetchByAccumulate,
    SplitPairs,
    AvoidWrongAtomics,
    FinishEmulatedTransfers,
    PlainBounds>;
// clang-format on

}  // namespace shim
