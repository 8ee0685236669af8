// Ends a collective write under ompio with a barrier, so that no rank goes on before its data is in the file.
// ROMIO does the same.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"

namespace shim {

// Of the last gathered write that had no barrier, until a sync or a new view makes the ranks meet.
struct Unsettled {
    Span range;
};

struct WaitForAggregators : KeepsForEachFile<Unsettled> {
    static constexpr std::string_view name = "wait-for-aggregators";
    static constexpr std::string_view relies_on = "finish-writes report-lost-writes fail-at-exit";
    static constexpr bool is_possible = is_open_mpi;
    static constexpr Reach reach = Reach::partly_collective;

    using KeepsForEachFile::note;

    static bool concerns(const FileTransfer& call) {
        return call.may_gather() && (call.writes || has_unsettled_writes);
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (!concerns(call)) {
            return rest(call);
        }
        const File& file = call.file;
        const int code = rest(call);
        if (!call.has_gathered(code)) {
            return code;
        }
        if (call.writes && is_on<WaitForAggregators>() && file.is_guarded_on_all_ranks()) {
            count(name);
            REAL(Barrier)(file.duplicate);
        } else if (Unsettled* const last = call.writes ? new_state_of(file) : (forget(file), nullptr)) {
            last->range = state_of_call<Unsettled>().range;
            has_unsettled_writes = true;
        }
        return code;
    }

    static void note(const SortedPieces& sorted) {
        Span& range = state_of_call<Unsettled>().range;
        range = range.joined_with({sorted[0].first, sorted[sorted.count - 1].end});
    }

    template <bool writes>
    static bool concerns(const SystemTransfer<writes>& /*call*/) {
        return has_unsettled_writes;
    }

    template <bool writes>
    static ssize_t follow(const SystemTransfer<writes>& call, Rest<SystemTransfer<writes>> rest) {
        const Unsettled* const last =
            concerns(call) && current_call.is_on_own_data ? state_of(call.file) : nullptr;
        if (last != nullptr && last->range.within({call.place, call.place + call.size}).size() > 0) {
            tell<WaitForAggregators>("ompio-write-returns-early", call.file.name(),
                                     "a call may have overtaken the data of the collective write before it");
        }
        return rest(call);
    }

    static int follow(const FileSync& sync, Rest<FileSync> rest) { return forget(sync.file), rest(sync); }
    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        return forget(change.file), rest(change);
    }

private:
    static inline bool has_unsettled_writes = false;
};

}  // namespace shim
