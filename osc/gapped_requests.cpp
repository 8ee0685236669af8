// A put with a request, whose blocks have gaps. MPICH packs short blocks and sends long ones as they lie.
#include "datatypes.hpp"
#include "operations.hpp"

namespace harness {
namespace {

struct Blocks {
    const char* name;
    int length;
    int target_gap;
};

TOPIC(GappedRequests, one_of(Blocks{"short_blocks", 40, 0}, Blocks{"long_blocks", 6000, 2}));

CASE_P(GappedRequests, CompleteTheirPuts, pair_of_ranks()) {
    constexpr int blocks = 4;
    const auto [name, length, target_gap] = parameter();
    const std::size_t cells = std::size_t{blocks} * (length + 2);
    const Window window(world(), Flavor::create, cells);
    const int other = world().next();
    window.fill(world_rank());
    Cells expected = window.local();
    const Cells sent = pattern_of(world_rank(), cells, 1);
    const Cells coming = pattern_of(world().previous(), cells, 1);
    for (int cell = 0; cell < blocks * length; ++cell) {
        expected[cell + cell / length * target_gap] = coming[cell + cell / length];
    }
    const auto with_gap = [length = length](Offset gap) {
        return Recipe{{Combiner::vector, {{blocks}, {length}, {length + gap}}}};
    };
    const Datatype here(*element_named("int"), with_gap(1));
    const Datatype there(*element_named("int"), with_gap(target_gap));
    const FactScope facts(Facts{{"call", "put"}, {"completion", "request"}, {"shape", "derived_origin"}});
    epoch_named("lock_all").run(window, [&] {
        MPI_Request request = MPI_REQUEST_NULL;
        CHECKED(MPI_Rput(sent.data(), 1, here, other, window.at(other), 1, there, window, &request));
        CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
    });
    expect_cells(window.local(), expected, "MPI_Rput");
}

}  // namespace
}  // namespace harness
