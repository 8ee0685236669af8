// Groups with no rank in common each get a window of their own, however their communicators were made.
#include "sub_communicators.hpp"

namespace harness {
namespace {

struct Grouping {
    std::string name;
    Constructor constructor;
    Partition partition;
};

std::vector<Grouping> groupings() {
    const Partition even{{0, 1}, {2, 3}, {4, 5}, {6, 7}};
    const Partition uneven{{0, 3, 6}, {1, 4, 7}, {2, 5}};
    std::vector<Grouping> all{{"cart_sub_even", cart_sub(), even}};
    for (const Constructor& constructor : constructors()) {
        all.push_back({text(constructor.name, "_even"), constructor, even});
        all.push_back({text(constructor.name, "_uneven"), constructor, uneven});
    }
    return all;
}

void expect_to_be_separate(const Communicator& communicator, const ProbedWindow& window, int group) {
    window->fill(world_rank());
    world().barrier();
    expect_pattern(window->local(), world_rank());
    expect_private_to_group(window.segments(), group);
    // Shared state would send the transfers anywhere, and hide the cause behind a crash.
    if (!world().any(has_failed())) {
        expect_ring_to_work(communicator, *window, 1);
    }
}

TOPIC(DisjointGroups, combined(groupings(), one_of(Flavor::allocate, Flavor::create, Flavor::shared)));

const Needs disjoint_needs = Needs().ranks(8).across("osc").across("shmem").sampled_by("allocate").one_node();

CASE_P(DisjointGroups, MakeWindowsInTurn, disjoint_needs) {
    const auto& [grouping, flavor] = parameter();
    require(flavor);
    const int group = group_in(grouping.partition);
    const Communicator communicator = grouping.constructor.make(grouping.partition);
    std::optional<ProbedWindow> window;
    for (int turn = 0; turn < static_cast<int>(grouping.partition.size()); ++turn) {
        if (group == turn) {
            window.emplace(communicator, flavor, ring_cells);
        }
        world().barrier();
    }
    expect_to_be_separate(communicator, *window, group);
}

CASE_P(DisjointGroups, MakeWindowsAtOnce, disjoint_needs) {
    const auto& [grouping, flavor] = parameter();
    require(flavor);
    const int group = group_in(grouping.partition);
    const Communicator communicator = grouping.constructor.make(grouping.partition);
    std::optional<Lockstep> lockstep(std::in_place, group, grouping.partition.size());
    const ProbedWindow window(communicator, flavor, ring_cells);
    lockstep.reset();
    world().barrier();
    require_lockstep_for(window.segments(), group);
    expect_to_be_separate(communicator, window, group);
}

}  // namespace
}  // namespace harness
