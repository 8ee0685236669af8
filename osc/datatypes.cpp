// A derived datatype places the cells of a transfer by its type map, on whichever side it stands.
#include <cstring>
#include <thread>

#include "layouts.hpp"
#include "operations.hpp"

namespace harness {
namespace {

struct Sides {
    const char* name;
    bool origin;
    bool result;
    bool target;
};

using Placement = std::tuple<Flavor, Operation, Sides>;

std::vector<Placement> placements() {
    std::vector<Placement> all;
    for (const Flavor flavor : all_flavors) {
        for (const Operation& operation : operations_named(
                 {"put", "get", "accumulate", "get_accumulate", "rput", "rget", "rget_accumulate"})) {
            if (operation.effect != Effect::none && !operation.has_request) {
                all.emplace_back(flavor, operation, Sides{"at_origin", true, false, false});
            }
            if (operation.fetches && !operation.has_request) {
                all.emplace_back(flavor, operation, Sides{"at_result", false, true, false});
            }
            if (!operation.has_request) {
                all.emplace_back(flavor, operation, Sides{"at_target", false, false, true});
            }
            all.emplace_back(flavor, operation, Sides{"everywhere", true, true, true});
        }
    }
    return all;
}

// One side of a transfer, whose buffer's address is in the middle of its cells.
struct LaidOut {
    LaidOut(const Layout& layout, std::size_t middle)
        : name(layout.name),
          count(static_cast<int>(layout.count)),
          type(std::in_place, *element_named("int"), layout.recipe) {
        for (const Offset offset : layout.offsets()) {
            places.push_back(middle + offset);
        }
    }

    const char* name;
    int count;
    std::optional<Datatype> type;
    Places places;
};

void try_every_layout(const Placement& placement, bool is_in_another_thread) {
    constexpr int most = 1200;
    const auto& operation = std::get<Operation>(placement);
    const auto& sides = std::get<Sides>(placement);
    Facts facts = facts_of(operation, 0);
    for (const auto& [holds, word] : {std::pair{sides.origin, "derived_origin"},
                                      {is_in_another_thread, "second_thread"},
                                      {sides.result, "derived_result"},
                                      {sides.target, "derived_target"}}) {
        if (holds) {
            facts.push_back({"shape", word});
        }
    }
    const FactScope of_the_case(facts);
    const Window window(world(), std::get<Flavor>(placement), std::size_t{8} * most);
    const int next = world().next();
    int round = 0;
    for (const int count : {12, most}) {
        const std::vector<Layout> layouts = layouts_of(count);
        // A thread's large transfers add little to its small ones and to those of the main thread.
        const std::size_t stride = is_in_another_thread && count == most ? 8 : 1;
        for (std::size_t index = 0; index < layouts.size(); index += stride) {
            // Where several sides are derived, each has another layout.
            const auto layout = [&](bool derived, std::size_t shift) {
                return derived
                           ? layouts[(index + (sides.target && sides.origin ? shift : 0)) % layouts.size()]
                           : Layout{"plain", count, {}};
            };
            const std::size_t middle = std::size_t{4} * count;
            LaidOut origin(layout(sides.origin, 3), middle);
            LaidOut result(layout(sides.result, 7), middle);
            LaidOut target(layout(sides.target, 0), middle);
            const FactScope of_the_transfer(Facts{{"shape", count == most ? "huge" : "several"},
                                                  {"origin_layout", origin.name},
                                                  {"target_layout", target.name}});
            Buffers mine = buffers_of(world_rank(), 2 * middle, ++round);
            window.store(mine.window);
            Cells at_completion;
            const Accesses accesses = [&] {
                perform(operation, {{&mine.origin[middle], origin.count, *origin.type},
                                    {&mine.result[middle], result.count, *result.type},
                                    {nullptr, target.count, *target.type},
                                    next,
                                    window.at(next, middle),
                                    window});
                if (operation.has_request) {
                    at_completion = mine.result;
                }
                // The operation may still be under way, and must not mind.
                for (LaidOut* side : {&origin, &result, &target}) {
                    side->type.reset();
                }
            };
            with_lock_all(window, [&] { is_in_another_thread ? std::thread(accesses).join() : accesses(); });
            mine.window = window.local(2 * middle);
            if (operation.has_request) {
                expect_cells(at_completion, mine.result,
                             text(operation.name, " completed before its data arrived"),
                             {{"problem", "early_request"}});
            }
            expect_model(operation,
                         {static_cast<std::size_t>(count), &origin.places, &result.places, &target.places},
                         mine, next, next, round,
                         text(operation.name, " of ", count, " cells (origin ", origin.name, ", result ",
                              result.name, ", target ", target.name, ')'));
        }
    }
}

TOPIC(DerivedDatatypes, placements());

CASE_P(DerivedDatatypes, FollowTheirTypeMaps, pair_of_ranks().taints()) {
    try_every_layout(parameter(), false);
}

TOPIC(DerivedDatatypesOfAThread, combined(one_of(Flavor::allocate, Flavor::create), operations(),
                                          one_of(Sides{"everywhere", true, true, true})));

// The main thread opens and closes the epoch.
CASE_P(DerivedDatatypesOfAThread, MakesTheTransfer, Needs().ranks(2).threads().taints().fully_across("osc")) {
    require_threads();
    try_every_layout(parameter(), true);
}

TOPIC(MixedStruct, all_flavors);

// A struct of unlike members, found by absolute addresses at the origin. Its padding is not data.
CASE_P(MixedStruct, MovesItsMembersAndNotItsPadding, pair_of_ranks()) {
    struct Record {
        double weight;
        char letter;
        short number;
    };
    constexpr char padding = 0x5a;
    Record sent{};
    sent.weight = 0.5 + world_rank();
    sent.letter = static_cast<char>('a' + world_rank());
    sent.number = static_cast<short>(-300 - world_rank());
    const auto type_at = [](MPI_Aint start) {
        const int lengths[] = {1, 1, 1};
        const MPI_Aint starts[] = {start, start + MPI_Aint{offsetof(Record, letter)},
                                   start + MPI_Aint{offsetof(Record, number)}};
        const MPI_Datatype members[] = {MPI_DOUBLE, MPI_CHAR, MPI_SHORT};
        MPI_Datatype type = MPI_DATATYPE_NULL;
        CHECKED(MPI_Type_create_struct(3, lengths, starts, members, &type));
        CHECKED(MPI_Type_commit(&type));
        return type;
    };
    // The window comes first: where it is unsupported the case ends, and would leave the types behind.
    const RawWindow window(world(), parameter(), {sizeof(Record)});
    MPI_Aint address = 0;
    CHECKED(MPI_Get_address(&sent, &address));
    MPI_Datatype absolute = type_at(address);
    MPI_Datatype relative = type_at(0);

    const int next = world().next();
    std::fill_n(window.base(), sizeof(Record), padding);
    with_lock_all(window, [&] {
        CHECKED(MPI_Put(MPI_BOTTOM, 1, absolute, next, window.displacement(next, 0), 1, relative, window));
    });

    Record arrived{};
    std::memcpy(&arrived, window.base(), sizeof arrived);
    EXPECT_TRUE(arrived.weight == 0.5 + next && arrived.letter == 'a' + next && arrived.number == -300 - next)
        << finding_mark << "a struct put from MPI_BOTTOM arrived with other values";
    EXPECT_EQ(std::count(window.base() + sizeof(double), window.base() + sizeof(Record), padding), 5)
        << finding_mark << "a put wrote into the padding of a struct";
    CHECKED(MPI_Type_free(&absolute));
    CHECKED(MPI_Type_free(&relative));
}

}  // namespace
}  // namespace harness
