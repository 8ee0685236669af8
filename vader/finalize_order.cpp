// Ranks may enter MPI_Finalize, and remove their segments, in any order.
#include <unistd.h>

#include <numeric>

#include "harness.hpp"

namespace harness {
namespace {

struct Order {
    std::string name;
    std::vector<int> ranks;
};

std::vector<Order> orders_of(int size) {
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<Order> orders;
    do {
        std::string name;
        for (const int rank : ranks) {
            name += std::to_string(rank);
        }
        orders.push_back({name, ranks});
    } while (std::next_permutation(ranks.begin(), ranks.end()));
    return orders;
}

// What the rank before this one has posted about an action, or nothing for the first rank.
std::string await_predecessor(const Order& order, const char* action) {
    const auto mine = std::find(order.ranks.begin(), order.ranks.end(), world_rank());
    return mine != order.ranks.begin() ? board::await(text("rank-", *(mine - 1), "-to-", action)) : "";
}

void announce_own(const char* action, const std::string& value) {
    board::post(text("rank-", world_rank(), "-to-", action), value);
}

void await_turn_to_unlink(const Order& order, const char* segment) {
    if (const std::string earlier = await_predecessor(order, "unlink"); !earlier.empty()) {
        await("the rank before to remove its segment", [&] { return access(earlier.c_str(), F_OK) != 0; });
    }
    announce_own("unlink", segment);
}

void finalize_in(const Order& order) {
    start_mpi();
    {
        const Window window(world(), Flavor::shared, 1);
        window.fill(world_rank());
        world().barrier();
        expect_pattern(window.local(), world_rank());
    }
    // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, so this runs when the rank is inside it.
    const auto on_entry = [](MPI_Comm, int, void*, void*) -> int {
        announce_own("finalize", "");
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    CHECKED(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_entry, &key, nullptr));
    CHECKED(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
    CHECKED(MPI_Comm_free_keyval(&key));
    await_predecessor(order, "finalize");
    const Goal held = Goal::if_supported(
        text("rank ", world_rank(), " removes no segment in MPI_Finalize, so no order can be forced"));
    const Interception in_turn(held, [&](const Call& call) {
        if (call.removes && is_btl_segment(call.path)) {
            note_injection("held", call);
            await_turn_to_unlink(order, call.path);
        }
        return 0;
    });
    finish_mpi();
    announce_own("unlink", "");
}

TOPIC(FinalizeOrderOfThree, orders_of(3));
CASE_P(FinalizeOrderOfThree, EndsCleanly, Needs().ranks(3).own_job()) { finalize_in(parameter()); }
TOPIC(FinalizeOrderOfFour, orders_of(4));
CASE_P(FinalizeOrderOfFour, EndsCleanly, Needs().ranks(4).own_job().full()) { finalize_in(parameter()); }
}  // namespace
}  // namespace harness
