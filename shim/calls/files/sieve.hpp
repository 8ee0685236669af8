// The switch of ompio's data sieving, which all threads share.
//
// An aggregator sorts the pieces by where they begin, and sieves up to where the last one ends. If another
// ends later, that one is copied past the end of the buffer.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "files/calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

// Pieces that begin together may come in any order.
inline bool is_cut_short(const SortedPieces& sorted) {
    const Span last = sorted[sorted.count - 1];
    std::int64_t end = 0;
    std::int64_t last_end = last.end;
    for (int place = 0; place < sorted.count; ++place) {
        const Span piece = sorted[place];
        end = std::max(end, piece.end);
        last_end = piece.first == last.first ? std::min(last_end, piece.end) : last_end;
    }
    return last_end < end;
}

// Or 0 if the program has chosen it.
inline std::int64_t bytes_in_a_round() {
    const int* const usual = ompio_setting<int>("io_ompio_bytes_per_agg");
    return current_call.file->has_own_round_size || usual == nullptr ? 0 : *usual;
}

template <bool writes>
class Sieve {
public:
    bool is_chosen() const { return sieves_ != nullptr && (*sieves_ || calls > 0); }

    // Until the library returns from this thread's transfer. Gives whether it is the first time in that.
    bool switch_off() const {
        if (switched_off != nullptr || !is_chosen()) {
            return false;
        }
        ++calls;
        *(switched_off = sieves_) = false;
        return true;
    }

    static void end_transfer() {
        if (is_open_mpi && switched_off != nullptr) {
            bool* const sieves = std::exchange(switched_off, nullptr);
            if (--calls == 0) {
                *sieves = true;
            }
        }
    }

private:
    static inline std::atomic<int> calls{0};  // of all threads, that need it off
    // It outlives a call that an error handler has left, so that the next one switches sieving on again.
    static inline PER_THREAD bool* switched_off;

    bool* sieves_ =
        ompio_setting<bool>(writes ? "fbtl_posix_write_datasieving" : "fbtl_posix_read_datasieving");
};

}  // namespace shim
