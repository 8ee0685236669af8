#include "lockstep.hpp"

#include "board.hpp"
#include "communicator.hpp"
#include "lifetime.hpp"

namespace harness {
namespace {

std::string notice_of(int group) { return text("window-of-group-", group); }

std::string identity_of(const Segment& segment) { return text('<', segment.device, ' ', segment.inode, '>'); }

// A transport maps a peer's buffers at their first contact, which may fall into a window's creation.
bool is_transport(const Segment& segment) {
    return is_btl_segment(segment.path) || segment.path.find("/ucx_shm_") != std::string::npos;
}

}  // namespace

Lockstep::Lockstep(int group, int groups)
    : group_(group), groups_(groups), interception_([this](const Call& call) { return hold(call); }) {}

Lockstep::~Lockstep() { board::post(notice_of(group_)); }

int Lockstep::hold(const Call& call) {
    if (call.creates && is(call, "open")) {
        note_injection(text("group ", group_, " called").c_str(), call);
    }
    if (call.removes && !fired_) {
        fired_ = true;
        note_injection("held", call);
        board::post(notice_of(group_));
        for (int group = 0; group < groups_; ++group) {
            board::await(notice_of(group));
        }
    }
    return 0;
}

void expect_private_to_group(const Segments& segments, int group) {
    std::string mine = text(group, ' ');
    for (const Segment& segment : segments) {
        mine += identity_of(segment);
    }
    const std::vector<std::string> everyones = world().gather_all(mine);
    for (int rank = 0; rank < world_size(); ++rank) {
        for (const Segment& segment : segments) {
            if (std::stoi(everyones[rank]) != group && !is_transport(segment) &&
                everyones[rank].find(identity_of(segment)) != std::string::npos) {
                fail("wrong data", text("ranks ", world_rank(), " and ", rank,
                                        " are in different groups, yet both map ", segment.path));
                return;
            }
        }
    }
}

}  // namespace harness
