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
    : group_(group),
      groups_(groups),
      interception_(Goal::if_supported(text("this MPI gives the window of group ", group,
                                            " no named segment, so no name can collide")),
                    [this](const Call& call) { return hold(call); }) {}

Lockstep::~Lockstep() { board::post(notice_of(group_)); }

int Lockstep::hold(const Call& call) {
    has_created_ = has_created_ || call.creates;
    if (call.creates && is(call, "open")) {
        note(text("group ", group_, " called open(", call.path, ')'));
        const std::string maker = text("maker-of-", std::hash<std::string>()(call.path));
        board::post(maker, text(group_));
        if (board::await(maker) != text(group_)) {
            note("two groups opened one file", {{"shared_path", call.path}});
        }
    }
    if (call.removes && has_created_ && !std::exchange(has_held_, true)) {
        note_injection("held", call);
        board::post(text("held-in-group-", group_));
        board::post(notice_of(group_));
        for (int group = 0; group < groups_; ++group) {
            board::await(notice_of(group));
        }
    }
    return 0;
}

void require_lockstep_for(const Segments& segments, int group) {
    for (const Segment& segment : segments) {
        if (segment.path.find("/osc_") != std::string::npos && !board::read(text("held-in-group-", group))) {
            broken("the window has a backing file, but the injector did not see its removal");
        }
    }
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
                fail("wrong data",
                     text("ranks ", world_rank(), " and ", rank, " are in different groups, yet both map ",
                          segment.path),
                     {{"problem", "shared_segment"}, {"path", segment.path}});
                return;
            }
        }
    }
}

}  // namespace harness
