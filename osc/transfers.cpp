// Each operation moves exactly its cells, on every flavor of window and under every kind of epoch.
#include "datatypes.hpp"
#include "operations.hpp"

namespace harness {
namespace {

void transfer_around_ring(const Window& window, const Epoch& epoch, const Operation& operation, int count,
                          int round) {
    const FactScope facts(facts_of(operation, count));
    const Communicator& ring = window.communicator();
    const std::size_t cells = count + 2 * margin;
    Buffers mine = buffers_of(world_rank(), cells, round);
    window.store(mine.window);
    epoch.run(window, [&] { perform(operation, of_cells(mine, margin, count, ring.next(), window)); });
    mine.window = window.local(cells);
    expect_model(operation, {static_cast<std::size_t>(count)}, mine, ring.world_rank_of(ring.previous()),
                 ring.world_rank_of(ring.next()), round, text(operation.name, " of ", count, " cells"));
}

TOPIC(UnderEachEpoch, combined(all_flavors, epochs()));

void try_every_operation(const Communicator& ring, Flavor flavor, const Epoch& epoch) {
    const Window window(ring, flavor, 5000 + 2 * margin);
    int round = 0;
    for (const Operation& operation : operations()) {
        for (const int count : {1, 5000}) {
            if (epoch.is_passive || !operation.has_request) {
                transfer_around_ring(window, epoch, operation, count, ++round);
            }
        }
    }
}

CASE_P(UnderEachEpoch, EveryOperationMovesItsCells, pair_of_ranks().canary()) {
    try_every_operation(world(), std::get<Flavor>(parameter()), std::get<Epoch>(parameter()));
}

TOPIC(ReorderedRing, combined(all_flavors, one_of(epoch_named("fence"), epoch_named("post_start"),
                                                  epoch_named("lock_exclusive"))));

CASE_P(ReorderedRing, RanksAreThoseOfTheWindowsGroup, four_ranks()) {
    constexpr int keys[] = {2, 0, 3, 1};
    try_every_operation(world().split(0, keys[world_rank()]), std::get<Flavor>(parameter()),
                        std::get<Epoch>(parameter()));
}

TOPIC(AnyCount, combined(all_flavors, operations()));

// Libraries change protocol at a power of two in bytes, less a header of unknown size.
CASE_P(AnyCount, MovesExactlyItsCells, pair_of_ranks()) {
    constexpr int largest = (1 << 16) + 1;
    const Window window(world(), std::get<Flavor>(parameter()), largest + 2 * margin);
    std::set<int> counts{0, 3, 5, 7, 100, 1000, 2000, 8000, largest};
    for (int power = 2; power <= 1 << 14; power *= 2) {
        counts.insert({power, power + 1});
    }
    int round = 0;
    for (const int count : counts) {
        transfer_around_ring(window, epoch_named("lock_all"), std::get<Operation>(parameter()), count,
                             ++round);
    }
}

TOPIC(LongTransfer, all_flavors);

// Past the size at which a message is sent in pieces.
CASE_P(LongTransfer, ArrivesWhole, pair_of_ranks()) {
    constexpr int count = 300'001;
    const Window window(world(), parameter(), count + 2 * margin);
    int round = 0;
    for (const Operation& operation : operations()) {
        if (const std::string name = operation.name;
            name == "put" || name == "get" || name == "get_accumulate") {
            transfer_around_ring(window, epoch_named("fence"), operation, count, ++round);
        }
    }
}

void access_no_other_rank(Flavor flavor, bool self, const char* epoch) {
    constexpr int count = 100;
    constexpr std::size_t cells = count + 2 * margin;
    const Window window(world(), flavor, cells);
    int round = 0;
    for (const Operation& operation : operations()) {
        if (operation.has_request && !epoch_named(epoch).is_passive) {
            continue;
        }
        const FactScope facts(facts_of(operation, count));
        const FactScope target(Facts{{"shape", self ? "on_self" : "null_target"}});
        Buffers mine = buffers_of(world_rank(), cells, ++round);
        window.store(mine.window);
        epoch_named(epoch).run(window, [&] {
            perform(operation, of_cells(mine, margin, count, self ? world_rank() : MPI_PROC_NULL, window));
        });
        mine.window = window.local();
        expect_model(operation, {self ? count : 0U}, mine, world_rank(), world_rank(), round,
                     text(operation.name, " under ", epoch));
    }
}

TOPIC(SpecialTargets, all_flavors);

CASE_P(SpecialTargets, ARankMayAccessItself, pair_of_ranks()) {
    access_no_other_rank(parameter(), true, "fence");
    access_no_other_rank(parameter(), true, "lock_all");
}

CASE_P(SpecialTargets, ProcNullChangesNothing, pair_of_ranks()) {
    access_no_other_rank(parameter(), false, "fence");
    access_no_other_rank(parameter(), false, "lock_all");
}

// A count of 0 is in AnyCount.
CASE(EmptyTransfer, ChangesNothing, pair_of_ranks()) {
    constexpr std::size_t cells = 2 * margin;
    const Window window(world(), Flavor::create, cells);
    const Datatype empty(*element_named("int"), {{Combiner::contiguous, {{0}}}});
    const int next = world().next();
    int round = 0;
    for (const Operation& operation : operations()) {
        const FactScope facts(facts_of(operation, 0));
        const FactScope shape(Facts{{"shape", "empty_type"}});
        Buffers mine = buffers_of(world_rank(), cells, ++round);
        window.store(mine.window);
        with_lock_all(window, [&] {
            const Side origin{&mine.origin[margin], 2, empty};
            const Side result{&mine.result[margin], 1, empty};
            for (const Side& target : {Side{nullptr, 1, empty}, Side{nullptr, 0, MPI_INT}}) {
                perform(operation, {origin, result, target, next, window.at(next, margin), window});
            }
        });
        mine.window = window.local();
        expect_model(operation, {0}, mine, next, next, round, text(operation.name, " of an empty type"));
    }
}

TOPIC(ManyOutstanding, combined(all_flavors, operations_named({"put", "get", "accumulate", "rput", "rget"})));

// No operation waits for the one before it, and requests are completed all at once.
CASE_P(ManyOutstanding, AllComplete, pair_of_ranks()) {
    constexpr std::size_t count = 6000;
    const Operation& operation = std::get<Operation>(parameter());
    const FactScope facts(facts_of(operation, 1));
    const FactScope many(Facts{{"shape", "many_calls"}});
    const Window window(world(), std::get<Flavor>(parameter()), count + 2 * margin);
    const int next = world().next();
    Buffers mine = buffers_of(world_rank(), count + 2 * margin, 1);
    window.store(mine.window);
    with_lock_all(window, [&] {
        std::vector<MPI_Request> requests;
        for (std::size_t cell = margin; cell < margin + count; ++cell) {
            requests.push_back(operation.start(of_cells(mine, cell, 1, next, window)));
        }
        CHECKED(MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE));
    });
    mine.window = window.local();
    expect_model(operation, {count}, mine, next, next, 1, text(count, " times ", operation.name));
}

}  // namespace
}  // namespace harness
