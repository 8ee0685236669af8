// Ranks may enter MPI_Finalize, and remove their segments, in any order.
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

void take_turn(const Order& order, const std::string& action) {
    const auto mine = std::find(order.ranks.begin(), order.ranks.end(), world_rank());
    if (mine != order.ranks.begin()) {
        board::await(text("rank-", *(mine - 1), "-to-", action));
    }
    board::post(text("rank-", world_rank(), "-to-", action));
}

void finalize_in(const Order& order) {
    start_mpi();
    {
        const Window window(world(), Flavor::shared, 1);
        window.fill(world_rank());
        world().barrier();
        EXPECT_THAT(window.local(), HoldsPatternOf(world_rank()));
    }
    take_turn(order, "finalize");
    const Interception in_turn([&](const Call& call) {
        if (call.removes && is_btl_segment(call.path)) {
            note_injection("held", call);
            take_turn(order, "unlink");
        }
        return 0;
    });
    finish_mpi();
    board::post(text("rank-", world_rank(), "-to-unlink"));
}

class FinalizeOrderOfThree : public testing::TestWithParam<Order> {};
CASE_P(FinalizeOrderOfThree, EndsCleanly, Needs().ranks(3).own_job()) { finalize_in(GetParam()); }
PARAMETERS(FinalizeOrderOfThree, testing::ValuesIn(orders_of(3)));

class FinalizeOrderOfFour : public testing::TestWithParam<Order> {};
CASE_P(FinalizeOrderOfFour, EndsCleanly, Needs().ranks(4).own_job().full()) { finalize_in(GetParam()); }
PARAMETERS(FinalizeOrderOfFour, testing::ValuesIn(orders_of(4)));

}  // namespace
}  // namespace harness
