// Forces disjoint groups to create their windows at the same moment.
#pragma once

#include "interception.hpp"
#include "segments.hpp"

namespace harness {

// While one lives, a rank that is about to remove a segment's name waits until every group has got that
// far, or has its window. So all the groups' names exist at once, and equal names must collide. The
// case is unsupported if some group has no such name to remove.
class Lockstep : Uncopied {
public:
    Lockstep(int group, int groups);
    ~Lockstep();

private:
    int hold(const Call& call);

    int group_;
    int groups_;
    bool has_created_ = false;
    bool has_held_ = false;
    Interception interception_;
};

// Call it on what a window mapped under a Lockstep: a backing file that escaped it makes the case broken.
void require_lockstep_for(const Segments& segments, int group);

// Fails if a rank of another group maps one of `segments` too. Collective over the world.
void expect_private_to_group(const Segments& segments, int group);

}  // namespace harness
