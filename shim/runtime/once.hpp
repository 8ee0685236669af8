// Answers that are worked out at their first use. Two threads may both do so, and neither ever waits.
#pragma once

#include <atomic>
#include <string_view>

namespace shim {

// The first answer of a lambda, which must not change. Reading the environment takes a microsecond.
template <typename Question>
bool asked_once(Question ask) {
    enum { unknown, yes, no };
    static std::atomic<int> known{unknown};
    if (known.load(std::memory_order_relaxed) == unknown) {
        known = ask() ? yes : no;
    }
    return known.load(std::memory_order_relaxed) == yes;
}

// The same for a text, whose memory must stay.
template <typename Question>
std::string_view read_once(Question ask) {
    enum { unknown, being_kept, is_kept };
    static std::atomic<int> state{unknown};
    static std::string_view kept;
    if (state == is_kept) {
        return kept;
    }
    const std::string_view answer = ask();
    if (int before = unknown; state.compare_exchange_strong(before, being_kept)) {
        kept = answer;
        state = is_kept;
    }
    return answer;
}

}  // namespace shim
