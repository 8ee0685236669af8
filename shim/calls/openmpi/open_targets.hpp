// The targets to which something may still be under way. It tells one from the rest, but not several.
#pragma once

#include <atomic>

namespace shim {

class OpenTargets {
public:
    void add(int rank) {
        if (int before = none; rank_ != rank && !rank_.compare_exchange_strong(before, rank)) {
            rank_ = several;
        }
    }

    void remove(int rank) {
        if (rank_ == rank) {
            rank_.compare_exchange_strong(rank, none);
        }
    }

    void clear() { rank_ = none; }

    bool may_have(int rank) const { return rank_ == rank || rank_ == several; }
    bool has_other_than(int rank) const { return rank_ != rank && rank_ != none; }

private:
    static constexpr int none = -1;
    static constexpr int several = -2;
    std::atomic<int> rank_{none};
};

}  // namespace shim
