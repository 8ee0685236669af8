// MPICH's mends, in the order in which a call meets them. Each gets the call as those before it have left it.
#pragma once

#include "files/list.hpp"
#include "mends.hpp"

namespace shim {

// clang-format off
using Mends = List<
    RefuseUnsharedWindow,
    ReservePages,
    ExactBase,
    KeepSession,
    DrainBuffer,
    AnswerInFinalize,
    DeliverSmallPuts,
    FILE_MENDS,
    SplitByJob,
    MatchPosts,
    SplitPairs,
    FetchWholePair,
    CompleteAtOnce,
    FetchAsBytes,
    RefuseDeadWindow,
    TakeEveryLock,
    ForgetNocheck,
    MpichUnsignedComparedSigned,
    MpichNoOpFetchHangs>;
// clang-format on

}  // namespace shim
