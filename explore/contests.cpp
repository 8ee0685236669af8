#include "contests.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "cells.hpp"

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

// The ranks pool their shares, which must be a row of the table.
void transcribe(const Contest& contest, const Spelled<Value>* shares, const ElementType& type, int rank) {
    using harness::braced, harness::text, harness::write_statement;
    const std::size_t length = contest.accesses.size() + 1;
    const std::string cell = c_name_of(type);
    const std::string seen = harness::declare(cell, "seen", text('[', length, ']'));
    write_statement(text("memset(", seen, ", 0, sizeof ", seen, ");"));
    for (std::size_t place = 0; place < length; ++place) {
        if (!shares[place].in_c.empty()) {
            write_statement(text(seen, '[', place, "] = *(", shares[place].in_c, ");"));
        }
    }
    harness::write_call("MPI_Allreduce",
                        {"MPI_IN_PLACE", seen, "sizeof " + seen, "MPI_BYTE", "MPI_BOR", "MPI_COMM_WORLD"});
    const auto row = [&](const auto& outcome) {
        return braced(outcome, [&](Value value) { return literal(type, value); });
    };
    if (rank == contest.rank) {
        write_statement(text(cell, ' ', seen, "_legal[][", length, "] = ", braced(contest.outcomes, row),
                             "; int ", seen, "_fits = 0; ", "for (int row = 0, i; row < ",
                             contest.outcomes.size(), "; ++row, ", seen, "_fits += i == ", length,
                             ") for (i = 0; i < ", length, " && !differ_", cell, '(', seen, "[i], ", seen,
                             "_legal[row][i]);) ++i; if (!", seen,
                             "_fits) wrong = puts(\"WRONG: no order of the operations gives what cell ",
                             contest.cell, " of rank ", rank, " showed\") >= 0;"));
    }
}

}  // namespace

std::string objection_to(const Shares& shares, const std::vector<Contest>& contests, const Step& epoch,
                         const ElementType& type, int rank) {
    if (harness::is_transcribing() || contests.empty()) {
        constexpr std::size_t most = 2;  // to keep the C file short
        for (std::size_t index = 0, first = 0; index < std::min(contests.size(), most);
             first += contests[index++].accesses.size() + 1) {
            transcribe(contests[index], &shares[first], type, rank);
        }
        return "";
    }
    std::vector<Value> seen(shares.size());
    std::transform(shares.begin(), shares.end(), seen.begin(), [](const auto& share) { return share.value; });
    CHECKED(MPI_Allreduce(MPI_IN_PLACE, seen.data(), static_cast<int>(2 * seen.size()), MPI_INT64_T, MPI_BOR,
                          MPI_COMM_WORLD));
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
