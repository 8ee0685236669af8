// Switches ompio's data sieving off for a collective read in which one rank's piece ends inside another's.
//
// Each rank sorts the whole list of pieces first, which shows whether that is so.
#pragma once

#include "files/sieve.hpp"

namespace shim {

struct ReadWithoutSieve : Mend {
    static constexpr std::string_view name = "read-without-sieve";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    static void note(const SortedPieces& sorted) {
        if (current_call.step != Step::read || !may_be_cut(sorted)) {
            return;
        }
        if (const Sieve<false> sieve; sieve.is_chosen()) {
            expose<ReadWithoutSieve>(sorted);
            if (is_on<ReadWithoutSieve>() && sieve.switch_off()) {
                count(name);
            }
        }
    }

private:
    // A list that takes several rounds or several reads may be cut anywhere, even inside a piece, so then any
    // overlap counts.
    static bool may_be_cut(const SortedPieces& sorted) {
        std::int64_t end = 0;
        std::int64_t bytes = 0;
        bool overlap = false;
        for (int place = 0; place < sorted.count; ++place) {
            overlap = overlap || sorted[place].first < end;
            end = std::max(end, sorted[place].end);
            bytes += sorted[place].size();
        }
        return overlap &&
               (is_cut_short(sorted) || std::max(bytes, end - sorted[0].first) > bytes_in_a_round());
    }
};

}  // namespace shim
