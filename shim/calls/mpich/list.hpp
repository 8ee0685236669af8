// MPICH's mends, in the order in which a call meets them. Each gets the call as those before it have left it.
#pragma once

#include "any/mends/keep_session.hpp"
#include "any/mends/reserve_pages.hpp"
#include "files/mends/fail_at_exit.hpp"
#include "files/mends/finish_writes.hpp"
#include "files/mends/report_lost_writes.hpp"
#include "mpich/mends/complete_at_once.hpp"
#include "mpich/mends/exact_base.hpp"
#include "mpich/mends/fetch_as_bytes.hpp"
#include "mpich/mends/fetch_whole_pair.hpp"
#include "mpich/mends/match_posts.hpp"
#include "mpich/mends/refuse_unshared_window.hpp"
#include "mpich/mends/split_by_job.hpp"

namespace shim {

// clang-format off
using Mends = List<
    RefuseUnsharedWindow,
    ReservePages,
    ExactBase,
    KeepSession,
    FailAtExit,
    ReportLostWrites,
    FinishWrites,
    SplitByJob,
    MatchPosts,
    FetchWholePair,
    CompleteAtOnce,
    FetchAsBytes>;
// clang-format on

}  // namespace shim
