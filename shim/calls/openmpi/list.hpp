// Open MPI's mends, in the order in which a call meets them. Each gets the call as those before it have left
// it. One that is not named here comes last.
#pragma once

#include "files/list.hpp"
#include "mends.hpp"

namespace shim {

using Ordered =
    List<LoneWindow, AdmitPt2pt, SetOwnUnit, MapEachRank, DropNoLocks, DropNoncontig, ReservePages,
         FailTogether, KeepSession, CopyWithoutCma, WaitForLauncher, FILE_MENDS, WrapSums, StepInPairs,
         CopyThroughBuffer, PollWithProgress, TestWithProgress, DropNocheck, CloseEmptyEpoch,
         UnlockAfterFlush, FlushEachLock, DrainBeforeFree, QueryFirstPart, CompleteAtOnce, NarrowCounts,
         CompareBySign, SwapUnderLock, FinishFetches, FetchByAccumulate, SplitPairs, AvoidWrongAtomics,
         FinishEmulatedTransfers, PlainBounds>;
using Mends = Completed<Ordered, EVERY_MEND>;

}  // namespace shim
