// Switches ompio's data sieving off for a collective read in which one rank's piece lies inside another's.
//
// An aggregator sorts the pieces by where they begin, and reads up to where the last one ends. Each rank
// sorts the whole list first, which shows whether some other piece ends later.
#pragma once

#include <algorithm>
#include <utility>

#include "files/calls.hpp"
#include "files/ompio_setting.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct ReadWithoutSieve : Mend {
    static constexpr std::string_view name = "read-without-sieve";
    static constexpr bool is_possible = knows_the_insides;

    static int follow(const FileRead& read, Rest<FileRead> rest) {
        const int code = rest(read);
        if (bool* const sieves = std::exchange(switched_off, nullptr); sieves != nullptr && --reads == 0) {
            *sieves = true;
        }
        return code;
    }

    static void note(const SortedPieces& sorted) {
        if (current_call.step != Step::read || !is_cut_short(sorted)) {
            return;
        }
        bool* const sieves = ompio_setting<bool>("fbtl_posix_read_datasieving");
        if (sieves == nullptr || (!*sieves && reads == 0)) {
            return;
        }
        expose<ReadWithoutSieve>(sorted);
        if (is_on<ReadWithoutSieve>() && switched_off == nullptr) {
            count(name);
            ++reads;
            *(switched_off = sieves) = false;
        }
    }

private:
    static inline std::atomic<int> reads{0};  // of all threads, that need it off
    static inline PER_THREAD bool* switched_off;

    // A list that takes several rounds or several reads may be cut anywhere, so then any overlap counts.
    static bool is_cut_short(const SortedPieces& sorted) {
        const auto start_of = [&](int place) { return (Word)sorted.pieces[sorted.order[place]].iov_base; };
        Word end = 0;
        Word last_end = UINTPTR_MAX;
        Word bytes = 0;
        bool overlap = false;
        for (int place = 0; place < sorted.count; ++place) {
            const Word own_end = start_of(place) + sorted.pieces[sorted.order[place]].iov_len;
            overlap = overlap || start_of(place) < end;
            end = std::max(end, own_end);
            bytes += own_end - start_of(place);
            last_end = start_of(place) == start_of(sorted.count - 1) ? std::min(last_end, own_end) : last_end;
        }
        return overlap && (last_end < end || std::max(bytes, end - start_of(0)) > bytes_in_a_round());
    }

    static Word bytes_in_a_round() {
        const Handle* const file = handle_of(current_call.handle);
        const int* const usual = ompio_setting<int>("io_ompio_bytes_per_agg");
        return file == nullptr || file->has_own_round_size || usual == nullptr ? 0 : *usual;
    }
};

}  // namespace shim
