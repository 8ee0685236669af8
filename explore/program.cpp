#include "program.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace explore {
namespace {

struct TypeMap {
    std::vector<int> places{0};
    long lower = 0;
    long upper = 1;

    long extent() const { return upper - lower; }

    // Copies of it, each moved by so many elements.
    TypeMap at(const std::vector<long>& shifts) const {
        const auto [least, most] = std::minmax_element(shifts.begin(), shifts.end());
        if (shifts.empty() || shifts.size() * places.size() > most_cells || *most > most_cells ||
            *least < -most_cells) {
            throw std::invalid_argument("a datatype is empty or too large");
        }
        TypeMap map{{}, lower + *least, upper + *most};
        map.places.reserve(shifts.size() * places.size());
        for (const long shift : shifts) {
            for (const int place : places) {
                map.places.push_back(static_cast<int>(place + shift));
            }
        }
        return map;
    }

    // The stride and the start are in elements.
    std::vector<long> blocks(long count, long length, long stride, long start = 0) const {
        std::vector<long> shifts;
        for (long block = 0; block < count && length > 0 && shifts.size() <= most_cells; ++block) {
            for (long copy = 0; copy < length && shifts.size() <= most_cells; ++copy) {
                shifts.push_back(start + block * stride + copy * extent());
            }
        }
        return shifts;
    }

    TypeMap two_blocks(long first_length, long first, long second_length, long second) const {
        std::vector<long> shifts = blocks(1, first_length, 0, first);
        const std::vector<long> more = blocks(1, second_length, 0, second);
        shifts.insert(shifts.end(), more.begin(), more.end());
        return at(shifts);
    }

    TypeMap wrapped(const Wrapping& wrapping) const {
        const auto [constructor, a, b, c] = wrapping;
        switch (constructor) {
            case Constructor::contiguous:
                return at(blocks(1, a, 0));
            case Constructor::vector:
                return at(blocks(a, b, c * extent()));
            case Constructor::hvector:
                return at(blocks(a, b, c));
            case Constructor::indexed:
            case Constructor::gapped:
                return two_blocks(1, a * extent(), b, c * extent());
            case Constructor::blocked:
                return two_blocks(b, a * extent(), b, c * extent());
            case Constructor::hindexed:
            case Constructor::paired:
                return two_blocks(1, a, b, c);
            case Constructor::displaced:
                return at({a});
            case Constructor::resized:
                return {places, a, static_cast<long>(a) + b};
            case Constructor::subarray:
            case Constructor::transposed:
                return {at(blocks(a, c - b, c * extent(), b * extent())).places, 0, extent() * a * c};
            case Constructor::darray:
                return {at(blocks(a, 1, 2 * extent(), b * extent())).places, 0, extent() * a * 2};
            default:
                return *this;
        }
    }
};

TypeMap map_of(const std::vector<Wrapping>& wrappings) {
    TypeMap map;
    for (const Wrapping& wrapping : wrappings) {
        map = map.wrapped(wrapping);
        if (map.extent() <= 0 || map.extent() > most_cells) {
            throw std::invalid_argument("a datatype's extent is out of range");
        }
    }
    return map;
}

}  // namespace

std::vector<int> Layout::places() const {
    if (wrappings.empty() && 0 <= count && count <= most_cells) {
        std::vector<int> places(count);
        std::iota(places.begin(), places.end(), 0);
        return places;
    }
    const TypeMap map = map_of(wrappings);
    return count == 0 ? std::vector<int>() : map.at(map.blocks(1, count, 0)).places;
}

int Layout::extent() const { return static_cast<int>(map_of(wrappings).extent()); }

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
