// Windows on communicators that have ranks in common stay apart: what goes into one never shows in another.
#include <list>

#include "sub_communicators.hpp"

namespace harness {
namespace {

using Communicators = std::vector<Communicator>;

struct Relation {
    std::string name;
    std::function<Communicators()> make;
};

Communicators each_of(const Constructor& constructor, const std::vector<std::vector<int>>& sets) {
    Communicators made;
    for (const std::vector<int>& set : sets) {
        made.push_back(constructor.make({set}));
    }
    return made;
}

// Row 0 and column 0 of a grid of two rows.
Communicators row_and_column() {
    const int extents[] = {2, 4};
    const int periodic[] = {0, 0};
    MPI_Comm handle = MPI_COMM_NULL;
    CHECKED(MPI_Cart_create(world(), 2, extents, periodic, 0, &handle));
    const Communicator grid(handle);
    Communicators made;
    for (const int axis : {0, 1}) {
        const int kept[] = {axis, 1 - axis};
        CHECKED(MPI_Cart_sub(grid, kept, &handle));
        Communicator line(handle);
        made.push_back(line.world_rank_of(0) == 0 ? std::move(line) : Communicator(MPI_COMM_NULL));
    }
    return made;
}

Communicators duplicates(const Constructor& constructor) {
    Communicators made = each_of(constructor, {{1, 2, 4, 7}});
    for (int copy = 0; copy < 2; ++copy) {
        made.push_back(made.back().is_null() ? Communicator(MPI_COMM_NULL) : made.back().duplicate());
    }
    return made;
}

std::vector<Relation> relations() {
    std::vector<Relation> all{{"overlapping_cart_sub", row_and_column}};
    for (const Constructor& how : constructors()) {
        all.push_back({text("overlapping_", how.name), [&how] {
                           return each_of(how, {{0, 1, 2, 3, 4}, {3, 4, 5}});
                       }});
        all.push_back({text("nested_", how.name), [&how] {
                           return each_of(how, {{0, 1, 2, 3, 4, 5, 6, 7}, {2, 3, 4, 5}, {3, 4}});
                       }});
        all.push_back({text("duplicated_", how.name), [&how] { return duplicates(how); }});
    }
    return all;
}

TOPIC(RelatedGroups, combined(relations(), one_of(Flavor::allocate, Flavor::create, Flavor::shared)));

const Needs related_needs = Needs().ranks(8).across("osc").fully_across("shmem").sampled_by("allocate");

CASE_P(RelatedGroups, UseWindowsOneAfterAnother, related_needs) {
    const auto& [relation, flavor] = parameter();
    require(flavor);
    int round = 0;
    for (const Communicator& communicator : relation.make()) {
        ++round;
        if (!communicator.is_null()) {
            expect_ring_to_work(communicator, Window(communicator, flavor, ring_cells), round);
        }
    }
}

CASE_P(RelatedGroups, KeepWindowsSideBySide, related_needs) {
    const auto& [relation, flavor] = parameter();
    require(flavor);
    const Communicators communicators = relation.make();
    std::list<Window> windows;
    std::vector<Cells> contents;
    int round = 0;
    for (const Communicator& communicator : communicators) {
        ++round;
        if (!communicator.is_null()) {
            expect_ring_to_work(communicator, windows.emplace_back(communicator, flavor, ring_cells), round);
            contents.push_back(windows.back().local());
        }
    }
    world().barrier();
    for (const Cells& expected : contents) {
        expect_cells(windows.front().local(), expected);
        windows.pop_front();
    }
}

}  // namespace
}  // namespace harness
