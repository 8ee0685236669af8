// match-posts (collective), for mpich-start-takes-any-post.
//
// MPICH counts posts without asking whose they are. So each target tells its origins in a message of ours,
// and MPICH is told that it need not check. That is as many messages as before. They travel on one
// communicator for all the windows of the application's communicator, with the window's number on it as their
// tag.
#include <cstdlib>
#include <new>

#include "mends.hpp"

namespace shim {

struct Channel {
    MPI_Comm communicator;
    MPI_Group group;
    std::atomic<int> users;  // the windows, and the application's communicator
    unsigned windows_made;
};

namespace {

constexpr std::string_view mend = "match-posts";

int key_of_channels() {
    static std::atomic<int> key{MPI_KEYVAL_INVALID};
    if (key == MPI_KEYVAL_INVALID) {
        int made = MPI_KEYVAL_INVALID;
        const auto on_free = [](MPI_Comm, int, void* channel, void*) {
            close_channel(static_cast<Channel*>(channel));
            return MPI_SUCCESS;
        };
        REAL(Comm_create_keyval)(MPI_COMM_NULL_COPY_FN, on_free, &made, nullptr);
        if (int none = MPI_KEYVAL_INVALID; !key.compare_exchange_strong(none, made)) {
            REAL(Comm_free_keyval)(&made);
        }
    }
    return key;
}

// MPI_Comm_dup would run the application's callbacks for its attributes.
Channel* channel_of(MPI_Comm communicator) {
    void* channel = nullptr;
    int found = 0;
    REAL(Comm_get_attr)(communicator, key_of_channels(), &channel, &found);
    if (found != 0) {
        return static_cast<Channel*>(channel);
    }
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm ours = MPI_COMM_NULL;
    REAL(Comm_group)(communicator, &group);
    if (REAL(Comm_create)(communicator, group, &ours) != MPI_SUCCESS ||
        (channel = std::malloc(sizeof(Channel))) == nullptr) {
        REAL(Group_free)(&group);
        return nullptr;
    }
    REAL(Comm_set_attr)(communicator, key_of_channels(), channel);
    return new (channel) Channel{ours, group, {1}, 0};
}

// Null where the application has done the matching itself.
const WindowFacts* facts_for(int assertion, MPI_Win window) {
    const WindowFacts* facts = (assertion & MPI_MODE_NOCHECK) == 0 ? facts_of(window) : nullptr;
    return facts != nullptr && facts->channel != nullptr ? facts : nullptr;
}

template <typename Act>
void for_each_rank(MPI_Group group, const Channel& channel, Act act) {
    int size = 0;
    REAL(Group_size)(group, &size);
    for (int member = 0; member < size; ++member) {
        int rank = MPI_UNDEFINED;
        REAL(Group_translate_ranks)(group, 1, &member, channel.group, &rank);
        act(rank);
    }
}

}  // namespace

bool wants_posts_matched() { return whole_job_is_guarded() && needs<mend>(); }

void open_channel(MPI_Comm communicator, WindowFacts& facts) {
    constexpr unsigned tags = 32768;  // what every MPI has
    // The key would not outlive a session.
    facts.channel = wants_posts_matched() && has_world() ? channel_of(communicator) : nullptr;
    if (facts.channel != nullptr) {
        ++facts.channel->users;
        facts.tag = static_cast<int>(facts.channel->windows_made++ % tags);
    }
}

void close_channel(Channel* channel) {
    if (channel != nullptr && --channel->users == 0) {
        REAL(Group_free)(&channel->group);
        REAL(Comm_free)(&channel->communicator);
        std::free(channel);
    }
}

int post_by_message(MPI_Group origins, int assertion, MPI_Win window) {
    const WindowFacts* facts = facts_for(assertion, window);
    const int code =
        REAL(Win_post)(origins, facts != nullptr ? assertion | MPI_MODE_NOCHECK : assertion, window);
    if (facts != nullptr && code == MPI_SUCCESS) {
        count(mend);
        for_each_rank(origins, *facts->channel, [&](int rank) {
            MPI_Request request = MPI_REQUEST_NULL;
            REAL(Isend)(nullptr, 0, MPI_BYTE, rank, facts->tag, facts->channel->communicator, &request);
            REAL(Request_free)(&request);
        });
    }
    return code;
}

// The library's start returns at once, with any error. No access begins before this call has returned.
int start_by_message(MPI_Group targets, int assertion, MPI_Win window) {
    const WindowFacts* facts = facts_for(assertion, window);
    const int code =
        REAL(Win_start)(targets, facts != nullptr ? assertion | MPI_MODE_NOCHECK : assertion, window);
    if (facts != nullptr && code == MPI_SUCCESS) {
        count(mend);
        for_each_rank(targets, *facts->channel, [&](int rank) {
            REAL(Recv)
            (nullptr, 0, MPI_BYTE, rank, facts->tag, facts->channel->communicator, MPI_STATUS_IGNORE);
        });
    }
    return code;
}

}  // namespace shim
