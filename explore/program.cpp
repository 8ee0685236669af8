#include "program.hpp"

#include <algorithm>
#include <numeric>

namespace explore {
namespace {

using harness::Combiner, harness::TypeGroup, harness::TypeMap;

harness::Construction construction_of(const Wrapping& wrapping) {
    using harness::c_order, harness::fortran_order, harness::in_turns, harness::of_inner;
    const auto [constructor, a, b, c] = wrapping;
    switch (constructor) {
        case Constructor::contiguous:
            return {Combiner::contiguous, {{a}}};
        case Constructor::vector:
            return {Combiner::vector, {{a}, {b}, {c}}};
        case Constructor::indexed:
            return {Combiner::indexed, {{2}, {1, b}, {a, c}}};
        case Constructor::displaced:
            return {Combiner::structure, {{1}, {1}, {a}, {of_inner}}};
        case Constructor::resized:
            return {Combiner::resized, {{a}, {b}}};
        case Constructor::subarray:
            return {Combiner::subarray, {{2}, {a, c}, {a, c - b}, {0, b}, {c_order}}};
        case Constructor::gapped:
            return {Combiner::indexed, {{3}, {1, 0, b}, {a, a, c}}};
        case Constructor::blocked:
            return {Combiner::indexed_block, {{2}, {b}, {a, c}}};
        case Constructor::transposed:
            return {Combiner::subarray, {{2}, {c, a}, {c - b, a}, {b, 0}, {fortran_order}}};
        case Constructor::darray:
            return {Combiner::darray, {{2}, {b}, {1}, {2L * a}, {in_turns}, {1}, {2}, {c_order}}};
        case Constructor::hvector:
            return {Combiner::hvector, {{a}, {b}, {c}}};
        case Constructor::hindexed:
            return {Combiner::hindexed, {{2}, {1, b}, {a, c}}};
        case Constructor::paired:
            return {Combiner::structure, {{2}, {1, b}, {a, c}, {of_inner, of_inner}}};
        default:
            return {Combiner::dup, {}};
    }
}

TypeMap map_of(const Layout& layout) {
    TypeMap map;
    for (const harness::Construction& construction : layout.recipe()) {
        map = map.within(construction);
        demand(!map.places.empty() && 0 < map.extent && map.extent <= most_cells,
               "a datatype is empty, or its extent is out of range");
    }
    return map;
}

// For a product that must not overflow: 1, -1, or i.
Value unit_at(const ElementType& type, int seed, int index) {
    const int choice = (seed + index) % 3;
    return choice == 2 && type.group == TypeGroup::complex ? Value{0, 1} : Value{choice == 0 ? 1 : -1};
}

}  // namespace

harness::Recipe Layout::recipe() const {
    harness::Recipe recipe(wrappings.size());
    std::transform(wrappings.begin(), wrappings.end(), recipe.begin(), construction_of);
    return recipe;
}

std::vector<int> Layout::places() const {
    if (wrappings.empty() && 0 <= count && count <= most_cells) {
        std::vector<int> places(count);
        std::iota(places.begin(), places.end(), 0);
        return places;
    }
    const harness::Offsets places = map_of(*this).within({Combiner::contiguous, {{count}}}).places;
    return {places.begin(), places.end()};
}

int Layout::extent() const { return static_cast<int>(map_of(*this).extent); }

Names Window::hints() const {
    Names keys{"alloc_shared_noncontig"};
    if (fewer == 0) {
        keys.emplace_back("same_size");
    }
    if (!mixed_units) {
        keys.emplace_back("same_disp_unit");
    }
    return keys;
}

bool Step::has_second_thread() const {
    return std::any_of(operations.begin(), operations.end(),
                       [](const Operation& operation) { return operation.thread != 0; });
}

bool Program::has_threads() const {
    return std::any_of(windows.begin(), windows.end(), [](const Window& window) { return window.threads; });
}

Lock lock_of(Synchronization kind, int rank) {
    if (!has_single_locks(kind)) {
        return is_passive(kind) ? Lock::all : Lock::none;
    }
    if (kind == Synchronization::exclusive_lock || (excludes(kind) && rank != 1)) {
        return Lock::exclusive;
    }
    return kind == Synchronization::exclusive_and_all ? Lock::all : Lock::shared;
}

bool keeps_locks(Synchronization kind, int rank) {
    return lock_of(kind, rank) <= Lock::all || kind == Synchronization::several_locks;
}

std::vector<int> turns_of(const Step& epoch) {
    std::vector<int> turns;
    for (const Operation& operation : epoch.operations) {
        int turn = static_cast<int>(turns.size());
        for (int earlier = turn - 1; earlier >= 0; --earlier) {
            const Operation& other = epoch.operations[earlier];
            if (other.origin == operation.origin && other.target == operation.target) {
                turn = turns[earlier];
                break;
            }
            if (other.origin == operation.origin && !keeps_locks(epoch.synchronization, operation.origin)) {
                break;
            }
        }
        turns.push_back(turn);
    }
    return turns;
}

std::vector<int> members_of(Division division, int ranks, int rank) {
    const int first = division == Division::tail || division == Division::inner ? 1 : 0;
    const int end = division == Division::head || division == Division::inner ? ranks - 1 : ranks;
    std::vector<int> members;
    for (int other = first; other < end && first <= rank && rank < end; ++other) {
        if (division == Division::pairs         ? other / 2 == rank / 2
            : division == Division::alternating ? other % 2 == rank % 2
                                                : division != Division::alone || other == rank) {
            members.push_back(division == Division::reversed ? ranks - 1 - other : other);
        }
    }
    return members;
}

bool is_open_for(const Step& epoch, int origin, std::size_t index) {
    const auto locks = [&](const Operation& earlier) {
        return earlier.origin == origin && earlier.target != null_target;
    };
    return lock_of(epoch.synchronization, origin) <= Lock::all ||
           (keeps_locks(epoch.synchronization, origin) &&
            std::any_of(epoch.operations.data(), epoch.operations.data() + index, locks));
}

int first_with_memory(const Window& window, const std::vector<int>& members) {
    const auto found = std::find_if(members.begin(), members.end(),
                                    [&](int rank) { return window.lead + window.cells_of(rank) > 0; });
    return found == members.end() ? -1 : static_cast<int>(found - members.begin());
}

Value value_at(const ElementType& type, bool wide, int seed, int index) {
    const std::uint64_t number = 37 * static_cast<std::uint64_t>(seed) + index + 1;
    if (wide) {
        return {wrapped(type, number * 0x9e3779b97f4a7c15U >> (64 - type.bits))};
    }
    const std::int64_t range = type.group == TypeGroup::logical ? 2
                               : type.group == TypeGroup::pair  ? 7
                               : type.bits == 8                 ? (type.is_signed ? 5 : 251)
                               : type.bits == 16                ? 499
                                                                : 9973;
    const auto plain =
        static_cast<std::int64_t>(number * (type.group == TypeGroup::logical ? number / 3 : 1) % range);
    return {plain - (type.is_signed ? range / 2 : 0),
            type.has_second() ? static_cast<std::int64_t>(number % 9973) : 0};
}

Value first_value(const Program& program, int window, int rank, int cell) {
    return value_at(program.windows[window].element(), program.windows[window].wide, 3 * rank + 1, cell);
}

Value operand_of(const Window& window, const Operation& operation, int index) {
    return operation.reduction == Reduction::prod && window.element().is_signed
               ? unit_at(window.element(), operation.seed, index)
               : value_at(window.element(), window.wide, operation.seed, index);
}

Value comparand_of(const Program& program, int window, const Operation& operation) {
    const Window& shape = program.windows[window];
    return operation.expected == 0
               ? first_value(program, window, std::max(operation.target, 0), operation.displacement)
               : value_at(shape.element(), shape.wide, operation.expected, 0);
}

}  // namespace explore
