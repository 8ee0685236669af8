#pragma once

#include <cstdint>
#include <vector>

namespace explore {

// SplitMix64. The standard library's distributions differ between releases, and a seed must not.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
        bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
        return bits ^ (bits >> 31U);
    }

    int below(std::size_t limit) { return static_cast<int>(next() % limit); }
    int between(int least, int most) { return least + below(most - least + 1); }
    bool one_in(int chances) { return below(chances) == 0; }
    int pick(const std::vector<int>& choices) { return choices[below(choices.size())]; }

private:
    std::uint64_t state_;
};

}  // namespace explore
