// Open MPI's mends, in the order in which a call meets them. Each gets the call as those before it have left
// it.
#pragma once

#include "files/list.hpp"
#include "mends.hpp"

namespace shim {

// clang-format off
using Mends = List<
    LoneWindow,
    AdmitPt2Pt,
    SetOwnUnit,
    DropNoLocks,
    DropNoncontig,
    ReservePages,
    FailTogether,
    KeepSession,
    CopyWithoutCma,
    WaitForLauncher,
    FILE_MENDS,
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
    NarrowCounts,
    CompareBySign,
    SwapUnderLock,
    FinishFetches,
    FetchByAccumulate,
    SplitPairs,
    AvoidWrongAtomics,
    FinishEmulatedTransfers,
    PlainBounds,
    RefusedAttachKeepsLock>;
// clang-format on

}  // namespace shim
