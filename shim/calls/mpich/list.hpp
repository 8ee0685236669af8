// MPICH's mends, in the order in which a call meets them. Each gets the call as those before it have left it.
// One that is not named here comes last.
#pragma once

#include "files/list.hpp"
#include "mends.hpp"

namespace shim {

using Ordered =
    List<RefuseUnsharedWindow, ReservePages, ExactBase, KeepSession, DrainBuffer, AnswerInFinalize,
         DeliverSmallPuts, FILE_MENDS, SplitByJob, MatchPosts, TellCutCounts, SplitPairs, FetchWholePair,
         CompleteAtOnce, FetchAsBytes, RefuseDeadWindow, TakeEveryLock, ForgetNocheck>;
using Mends = Completed<Ordered, EVERY_MEND>;

}  // namespace shim
