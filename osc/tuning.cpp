// The hints and parameters that choose other code for a window change no result.
#include "epochs.hpp"

namespace harness {
namespace {

struct Promise {
    const char* name;
    const char* value;
};

TOPIC(HintedCounter, combined(one_of(Flavor::allocate, Flavor::create, Flavor::shared),
                              one_of(Promise{"acc_single_intrinsic", "true"},
                                     Promise{"blocking_fence", "true"}, Promise{"no_locks", "false"})));

// Every call has one element, as the first hint promises. No transport has an atomic product.
CASE_P(HintedCounter, LosesNoUpdate, Needs().ranks(4).across("osc").across("window_tuning").full()) {
    const auto& hint = std::get<Promise>(parameter());
    const FactScope facts(Facts{{"hint", hint.name}});
    const Window window(world(), std::get<Flavor>(parameter()), 2, Info(hint.name, hint.value));
    window.store({0, 1});
    const Cell two = 2;
    Cell old[2] = {};
    for (const char* const epoch : {"fence", "lock_all"}) {
        epoch_named(epoch).run(window, [&] {
            CHECKED(MPI_Accumulate(&two, 1, MPI_INT, 1, window.at(1), 1, MPI_INT, MPI_SUM, window));
            CHECKED(MPI_Fetch_and_op(&two, old, MPI_INT, 1, window.at(1), MPI_SUM, window));
            CHECKED(MPI_Accumulate(&two, 1, MPI_INT, 1, window.at(1, 1), 1, MPI_INT, MPI_PROD, window));
            CHECKED(MPI_Fetch_and_op(&two, old + 1, MPI_INT, 1, window.at(1, 1), MPI_PROD, window));
        });
    }
    expect_cells(window.local(), world_rank() == 1 ? Cells{32, 1 << 16} : Cells{0, 1}, "a sum and a product");
}

}  // namespace
}  // namespace harness
