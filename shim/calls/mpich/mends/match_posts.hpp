// Matches posts to starts by messages of its own, on the communicator that MPICH already has for the window.
//
// The ch4 device counts posts without asking whose they are. So each target tells its origins in a message of
// ours, and MPICH is told that it need not check. That is as many messages as before.
#pragma once

#include <utility>

#include "core/handle_table.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct MatchPosts : Mend {
    static constexpr std::string_view name = "match-posts";
    static constexpr Reach reach = Reach::collective;

    static void note(const Made& made) {
        channels.remove(made.window);
        if (is_counting() && has_ch4_device()) {
            last_targets.add(made.window);
        }
        MPI_Comm own =
            is_on<MatchPosts>() && has_ch4_device() ? own_communicator_of(made.window) : MPI_COMM_NULL;
        if (own == MPI_COMM_NULL && is_on<MatchPosts>() && has_ch4_device()) {
            say_standing_aside(made.creation.communicator,
                               "match-posts, since the layout of this MPI's windows is not the known one");
        }
        if (own == MPI_COMM_NULL || !all_are_guarded(made.creation.communicator)) {
            return;
        }
        if (Channel* const channel = channels.add(made.window)) {
            // The group lives as long as its communicator, which has a reference of its own.
            MPI_Group all = MPI_GROUP_NULL;
            REAL(Comm_group)(own, &all);
            *channel = {own, all};
            REAL(Group_free)(&all);
        } else {
            // A rank that went on without the channel would leave the others waiting on it.
            REAL(Comm_call_errhandler)(made.creation.communicator, MPI_ERR_NO_MEM);
        }
    }

    // With the assertion the application has done the matching itself.
    template <bool exposes>
    static bool triggers(const WithGroup<exposes>& call) {
        return (call.assertion & MPI_MODE_NOCHECK) == 0 && channels.find(call.window) != nullptr;
    }

    // The library's call returns at once, with any error. No access begins before ours has returned.
    template <bool exposes>
    static int act(const WithGroup<exposes>& call, Rest<WithGroup<exposes>> rest) {
        const int code = rest({call.group, call.assertion | MPI_MODE_NOCHECK, call.window});
        if (code != MPI_SUCCESS) {
            return code;
        }
        const auto [channel, all] = *channels.find(call.window);
        int size = 0;
        REAL(Group_size)(call.group, &size);
        for (int member = 0; member < size; ++member) {
            int rank = MPI_UNDEFINED;
            REAL(Group_translate_ranks)(call.group, 1, &member, all, &rank);
            if (MPI_Request request = MPI_REQUEST_NULL; exposes) {
                REAL(Isend)(nullptr, 0, MPI_BYTE, rank, tag, channel, &request);
                REAL(Request_free)(&request);
            } else {
                REAL(Recv)(nullptr, 0, MPI_BYTE, rank, tag, channel, MPI_STATUS_IGNORE);
            }
        }
        return MPI_SUCCESS;
    }

    // A target cannot post again before its origins have completed. So only another target's post can be
    // mistaken for its own, which takes a window whose starts differ in their groups.
    static bool exposes(const Post& /*call*/) { return false; }
    static bool exposes(const Start& call) {
        std::uint64_t* last =
            (call.assertion & MPI_MODE_NOCHECK) == 0 ? last_targets.find(call.window) : nullptr;
        const std::uint64_t targets = last != nullptr ? digest_of(call) : 0;
        const std::uint64_t before = targets != 0 ? std::exchange(*last, targets) : 0;
        return before != 0 && before != targets;
    }

private:
    static constexpr int tag = 0;

    struct Channel {
        MPI_Comm communicator;
        MPI_Group all;
    };

    static inline HandleTable<Channel> channels;
    static inline HandleTable<std::uint64_t> last_targets;

    // Of the ranks in the group, in any order. It is 0 for none.
    static std::uint64_t digest_of(const Start& call) {
        constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
        MPI_Group all = MPI_GROUP_NULL;
        int size = 0;
        if (call.group == MPI_GROUP_NULL || REAL(Win_get_group)(call.window, &all) != MPI_SUCCESS) {
            return 0;
        }
        REAL(Group_size)(call.group, &size);
        std::uint64_t digest = 0;
        for (int member = 0, rank = 0; member < size; ++member) {
            REAL(Group_translate_ranks)(call.group, 1, &member, all, &rank);
            const std::uint64_t spread = (rank + 1) * odd;
            digest += (spread ^ spread >> 32U) * odd;
        }
        REAL(Group_free)(&all);
        return digest;
    }
};

}  // namespace shim
