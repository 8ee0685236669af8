#include "contests.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "journal.hpp"

namespace explore {
namespace {

using Orders = std::set<std::vector<int>>;
using OrdersByTurns = std::map<std::set<int>, Orders>;

// Which turns come before which, with all that follows from it.
class Precedence {
public:
    // False if that would close a circle.
    bool add(int first, int second) {
        if ((later_[second] >> first & 1U) != 0) {
            return false;
        }
        for (int turn = 0; turn < most_operations; ++turn) {
            if (turn == first || (later_[turn] >> first & 1U) != 0) {
                later_[turn] |= later_[second] | std::uint64_t{1} << second;
            }
        }
        return true;
    }

    bool add(const std::vector<int>& order) {
        return std::adjacent_find(order.begin(), order.end(),
                                  [&](int first, int second) { return !add(first, second); }) == order.end();
    }

private:
    std::array<std::uint64_t, most_operations> later_{};
};

bool can_agree(const Precedence& known, OrdersByTurns::const_iterator next,
               OrdersByTurns::const_iterator end) {
    return next == end ||
           std::any_of(next->second.begin(), next->second.end(), [&](const std::vector<int>& order) {
               Precedence more = known;
               return more.add(order) && can_agree(more, std::next(next), end);
           });
}

// A turn has the number of its first operation.
Precedence program_order_of(const Step& epoch) {
    Precedence precedence;
    std::map<int, int> last_of_origin;
    const std::vector<int> turns = turns_of(epoch);
    for (int index = 0; index < static_cast<int>(turns.size()); ++index) {
        const auto [last, is_first] = last_of_origin.emplace(epoch.operations[index].origin, index);
        if (!is_first && turns[index] == index) {
            precedence.add(std::exchange(last->second, index), index);
        }
    }
    return precedence;
}

}  // namespace

std::string objection_to(const std::vector<Value>& seen, const std::vector<Contest>& contests,
                         const Step& epoch, const ElementType& type, int rank) {
    OrdersByTurns possible;
    auto next = seen.begin();
    for (const Contest& contest : contests) {
        const std::vector<Value> outcome(next, next + static_cast<long>(contest.accesses.size()) + 1);
        next += static_cast<long>(outcome.size());
        if (contest.rank != rank) {
            continue;
        }
        if (std::count(contest.outcomes.begin(), contest.outcomes.end(), outcome) == 0) {
            return harness::text("no order of the ", contest.accesses.size(), " operations on cell ",
                                 contest.cell, " of rank ", rank,
                                 " gives what they fetched and left, which ends in ",
                                 literal(type, outcome.back()));
        }
        if (contest.orders.empty()) {
            continue;
        }
        const std::set<int> turns(contest.orders[0].begin(), contest.orders[0].end());
        Orders& orders =
            possible.try_emplace(turns, contest.orders.begin(), contest.orders.end()).first->second;
        for (std::size_t index = 0; index < contest.orders.size(); ++index) {
            if (contest.outcomes[index] != outcome) {
                orders.erase(contest.orders[index]);
            }
        }
    }
    return possible.empty() || can_agree(program_order_of(epoch), possible.begin(), possible.end())
               ? ""
               : harness::text("no one order of the locks on rank ", rank, " gives what all its cells show");
}

}  // namespace explore
