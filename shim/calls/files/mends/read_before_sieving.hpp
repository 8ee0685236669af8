// Reads the range that ompio is about to write back after sieving, where ompio has skipped that read and
// would fill the gaps with what its buffer held for the range before.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

struct ReadBeforeSieving : Mend {
    static constexpr std::string_view name = "read-before-sieving";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides && release >= version(4, 1);

    static bool concerns(const SystemRead& /*read*/) { return current_call.step == Step::write; }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        if (concerns(read) && read.count == 1) {
            state() = {read.pieces->iov_base, read.place};
        }
        return rest(read);
    }

    static bool concerns(const SystemWrite& /*write*/) { return current_call.last_read != unknown; }

    static ssize_t follow(const SystemWrite& write, Rest<SystemWrite> rest) {
        if (!concerns(write) || write.file.back_end != BackEnd::ompio || write.count != 1 ||
            write.pieces->iov_base != state().buffer || write.place == state().place) {
            return rest(write);
        }
        const Span range{write.place, write.place + write.size};
        const OmpioPieces all = pieces_under_way(write.file.descriptor_inside);
        if (all.first == nullptr) {
            tell<ReadBeforeSieving>(defect, write.file.name(), "bytes between the pieces may be overwritten");
        } else if (const OmpioPieces pieces = starting_in(range, all); is_sieved_with_gaps(range, pieces)) {
            expose_as<ReadBeforeSieving>(defect, write.file.name(), true);
            if (is_on<ReadBeforeSieving>() && (count(name), !fill_anew(write, pieces))) {
                return -1;
            }
        }
        return rest(write);
    }

private:
    static constexpr std::string_view defect = "ompio-sieve-skips-read";

    // Of the last read.
    struct State {
        const void* buffer = nullptr;
        std::int64_t place = unknown;
    };

    static State& state() { return state_of_call<State>(); }

    // ompio has sorted them.
    static OmpioPieces starting_in(Span range, const OmpioPieces& all) {
        const auto is_before = [](const OmpioPiece& piece, std::int64_t place) {
            return piece.place < place;
        };
        const OmpioPiece* const first = std::lower_bound(all.begin(), all.end(), range.first, is_before);
        return {first, static_cast<int>(std::lower_bound(first, all.end(), range.end, is_before) - first)};
    }

    static bool lies_in(Span range, const OmpioPiece& piece) {
        return range.first <= piece.place && piece.place + piece.size <= range.end;
    }

    // The sieve's buffer may have been freed since, and hold a round's data now.
    static bool is_sieved_with_gaps(Span range, const OmpioPieces& pieces) {
        std::int64_t end = range.first;
        bool has_gap = false;
        for (const OmpioPiece& piece : pieces) {
            if (lies_in(range, piece)) {
                has_gap = has_gap || (end > range.first && piece.place > end);
                end = std::max(end, piece.place + piece.size);
            }
        }
        return has_gap && end == range.end;
    }

    static bool fill_anew(const SystemWrite& write, const OmpioPieces& pieces) {
        char* const buffer = static_cast<char*>(write.pieces->iov_base);
        const std::int64_t done =
            read_span(write.descriptor, buffer, {write.place, write.place + write.size});
        if (done < 0) {
            return false;
        }
        std::memset(buffer + done, 0, write.size - done);
        for (const OmpioPiece& piece : pieces) {
            if (lies_in({write.place, write.place + write.size}, piece)) {
                std::memcpy(buffer + (piece.place - write.place), piece.memory, piece.size);
            }
        }
        state() = {buffer, write.place};
        return true;
    }
};

}  // namespace shim
