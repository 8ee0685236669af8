#pragma once

#include "features.hpp"

namespace explore {

inline constexpr int usual_operations = 20;

// What a search has only when it is asked for.
struct Extras {
    bool threads = false;
    bool busy_rank = false;
};

// The same on every rank and machine. It is valid by construction, and does not ask the checker.
Program generate(std::uint64_t seed, std::uint64_t number, int ranks, const Avoidance& avoidance,
                 Extras extras);

}  // namespace explore
