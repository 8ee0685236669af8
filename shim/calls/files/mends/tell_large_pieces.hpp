// Tells a job whose collective write under ompio has a contiguous piece of over 2 GiB, before that crashes
// it.
//
// Only a view of smaller pieces would cure it, and ompio joins those that touch.
#pragma once

#include <climits>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellLargePieces : Mend {
    static constexpr std::string_view name = "tell-large-pieces";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    static void note(const SortedPieces& sorted) {
        if (current_call.step == Step::write && current_call.file->view.size > INT_MAX &&
            std::any_of(sorted.pieces, sorted.pieces + sorted.count,
                        [](const iovec& piece) { return piece.iov_len > 1U << 31U; })) {
            tell<TellLargePieces>("ompio-large-piece-crash", current_call.file->name(),
                                  "a collective write with a piece of over 2 GiB may crash");
        }
    }
};

}  // namespace shim
