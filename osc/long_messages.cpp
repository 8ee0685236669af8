// A library that sends each call as a message has other code for one that does not fit into its buffer.
#include "layouts.hpp"
#include "operations.hpp"

namespace harness {
namespace {

struct Amount {
    const char* name;
    Offset count;
};

void transfer_to_blocks(const Operation& operation, const Offsets& starts, Offset length) {
    Places places;
    for (const Offset start : starts) {
        for (Offset cell = 0; cell < length; ++cell) {
            places.push_back(margin + start + cell);
        }
    }
    Facts facts = facts_of(operation, places.size());
    facts.push_back({"shape", "derived_target"});
    const FactScope of_the_case(facts);
    const Offset blocks = static_cast<Offset>(starts.size());
    const Datatype type(*element_named("int"),
                        {{Combiner::indexed, {{blocks}, Offsets(blocks, length), starts}}});
    const std::size_t cells = 3 * places.size() + 2 * margin;
    const Window window(world(), Flavor::allocate, cells);
    const int next = world().next();
    Buffers mine = buffers_of(world_rank(), cells, 1);
    window.store(mine.window);
    Transfer transfer = of_cells(mine, margin, static_cast<int>(places.size()), next, window);
    transfer.target = {nullptr, 1, type};
    with_lock_all(window, [&] { perform(operation, transfer); });
    mine.window = window.local();
    expect_model(operation, {places.size(), nullptr, nullptr, &places}, mine, next, next, 1, operation.name);
}

TOPIC(LongFetchInTurn, one_of(Amount{"1800", 1800}, Amount{"3000", 3000}));

// The second half comes first. With no gap, a library that mistakes the type still keeps to its buffers.
CASE_P(LongFetchInTurn, FollowsTheTargetType, Needs().ranks(2).across("osc")) {
    const Offset half = parameter().count / 2;
    transfer_to_blocks(operations_named({"get_accumulate"}).front(), {half, 0}, half);
}

TOPIC(LongDescription, combined(operations_named({"put", "get", "accumulate", "get_accumulate"}),
                                one_of(Amount{"300", 300}, Amount{"6000", 6000})));

// The list of the target's blocks needs a message of its own.
CASE_P(LongDescription, ReachesTheTarget,
       Needs().ranks(2).across("osc").across("window_tuning").taints().full()) {
    Offsets starts;
    for (Offset block = 0; block < std::get<Amount>(parameter()).count; ++block) {
        starts.push_back(3 * block + block % 2);
    }
    transfer_to_blocks(std::get<Operation>(parameter()), starts, 1);
}

}  // namespace
}  // namespace harness
