#include "model.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace explore {

Model::Model(const Program& program, int window)
    : program_(program), window_(window), memory_(program.ranks) {
    for (int rank = 0; rank < program.ranks; ++rank) {
        memory_[rank].reserve(program.windows[window].cells);
        for (int cell = 0; cell < program.windows[window].cells; ++cell) {
            memory_[rank].push_back(first_value(program, window, rank, cell));
        }
    }
}

Value Model::after(Value old, const Operation& operation, int element) const {
    const Window& window = program_.windows[window_];
    const bool misses =
        operation.call == Call::compare_and_swap && old != comparand_of(program_, window_, operation);
    return !operation.writes() || misses
               ? old
               : reduced(window.element(), operation.reduction, old, operand_of(window, operation, element));
}

// `turns` has one number for the operations that nothing comes between.
void Model::list_outcomes(Contest& contest, const Step& epoch, const std::vector<int>& turns) const {
    std::vector<int> waiting;  // the turns on this cell, each actor's in its order
    std::vector<int> actors;
    for (const auto& access : contest.accesses) {
        if (std::count(waiting.begin(), waiting.end(), turns[access.first]) == 0) {
            waiting.push_back(turns[access.first]);
            actors.push_back(epoch.operations[access.first].actor());
        }
    }
    std::sort(actors.begin(), actors.end());
    do {
        std::vector<int> order = waiting;
        std::vector<Value> outcome(contest.accesses.size());
        Value value = *memory_[contest.rank][contest.cell];
        auto turn = order.begin();
        for (const int actor : actors) {
            const auto next = std::find_if(
                turn, order.end(), [&](int first) { return epoch.operations[first].actor() == actor; });
            std::rotate(turn, next, next + 1);
            for (std::size_t place = 0; place < contest.accesses.size(); ++place) {
                if (const auto [index, element] = contest.accesses[place]; turns[index] == *turn) {
                    outcome[place] = epoch.operations[index].fetches() ? value : Value{};
                    value = after(value, epoch.operations[index], element);
                }
            }
            ++turn;
        }
        outcome.push_back(value);
        contest.outcomes.push_back(std::move(outcome));
        if (excludes(epoch.synchronization)) {
            contest.orders.push_back(std::move(order));
        }
    } while (std::next_permutation(actors.begin(), actors.end()));
}

Expectation Model::advance(const Step& epoch) {
    const std::vector<Operation>& operations = epoch.operations;
    std::vector<int> turns = turns_of(epoch);
    if (!excludes(epoch.synchronization)) {
        std::iota(turns.begin(), turns.end(), 0);
    }

    // One bit for each actor that uses a cell, and one for whether it is written.
    constexpr std::uint64_t one = 1;
    constexpr std::uint64_t written = one << 2 * most_ranks;
    const std::size_t cells = program_.windows[window_].cells;
    std::vector<std::uint64_t> uses(cells * program_.ranks);
    std::vector<std::vector<int>> places;
    for (const Operation& operation : operations) {
        for (const int place : places.emplace_back(operation.at_target.places())) {
            if (operation.target != null_target) {
                uses[operation.target * cells + operation.displacement + place] |=
                    one << operation.actor() | (operation.writes() ? written : 0);
            }
        }
    }

    Expectation expectation;
    std::map<std::pair<int, int>, Contest> contests;
    for (int index = 0; index < static_cast<int>(operations.size()); ++index) {
        const Operation& operation = operations[index];
        Certain& fetched = expectation.fetched.emplace_back(places[index].size());
        if (operation.target == null_target) {
            std::fill(fetched.begin(), fetched.end(), filler_of(program_.windows[window_]));
            continue;
        }
        for (int element = 0; element < static_cast<int>(fetched.size()); ++element) {
            const int cell = operation.displacement + places[index][element];
            if (const std::uint64_t use = uses[operation.target * cells + cell];
                use > written && use != (written | one << operation.actor())) {
                contests.try_emplace({operation.target, cell}, Contest{operation.target, cell, {}, {}, {}})
                    .first->second.accesses.emplace_back(index, element);
            } else {
                std::optional<Value>& content = memory_[operation.target][cell];
                fetched[element] = content;
                content = after(*content, operation, element);
            }
        }
    }
    for (auto& [place, contest] : contests) {
        list_outcomes(contest, epoch, turns);
        memory_[contest.rank][contest.cell].reset();
        expectation.contests.push_back(std::move(contest));
    }
    return expectation;
}

}  // namespace explore
