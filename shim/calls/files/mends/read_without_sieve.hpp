// Switches ompio's data sieving off for a collective read in which one rank's piece ends inside another's.
//
// Each rank sorts the whole list of pieces first, which shows whether that is so.
#pragma once

#include "files/sieve.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct ReadWithoutSieve : Mend {
    static constexpr std::string_view name = "read-without-sieve";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    static void note(const SortedPieces& sorted) {
        if (current_call.step != Step::read || !may_be_cut(sorted)) {
            return;
        }
        if (const Sieve<false> sieve; only_observes<ReadWithoutSieve>()) {
            state_of_call<Doubt>().has_one = sieve.is_chosen();
            has_had_a_doubt = true;
        } else if (sieve.switch_off()) {
            count(name);
            // ompio does not sieve pieces that all begin together.
            if (sorted[0].first != sorted[sorted.count - 1].first) {
                expose<ReadWithoutSieve>(sorted);
            }
        }
    }

    static bool concerns(const SystemRead& /*read*/) {
        return has_had_a_doubt && state_of_call<Doubt>().has_one;
    }

    // In a job that is only observed, the aggregator's own read shows whether it does cut a piece short.
    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        const ssize_t result = rest(read);
        if (concerns(read) && read.count == 1 && result == read.size) {
            const OmpioPieces pieces = pieces_under_way(read.file.descriptor_inside);
            if (pieces.first == nullptr || cuts_one_of(pieces, read)) {
                expose<ReadWithoutSieve>(read, pieces.first != nullptr ? Certainty::seen : Certainty::could);
            }
        }
        return result;
    }

private:
    struct Doubt {
        bool has_one = false;
    };

    static inline bool has_had_a_doubt = false;

    // A sieve reads into a buffer of its own, up to the end of its last piece.
    static bool cuts_one_of(const OmpioPieces& pieces, const SystemRead& read) {
        const std::int64_t end = read.place + read.size;
        bool has_passed_a_longer = false;
        bool cuts = false;
        for (const OmpioPiece& piece : pieces) {
            if (piece.memory == read.pieces->iov_base) {
                return false;
            }
            has_passed_a_longer |=
                read.place <= piece.place && piece.place < end && end < piece.place + piece.size;
            cuts |= has_passed_a_longer && piece.place + piece.size == end;
        }
        return cuts;
    }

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
