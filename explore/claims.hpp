// Keeps the generator's operations free of races, by noting what an epoch has done to each cell so far.
#pragma once

#include <optional>

#include "program.hpp"

namespace explore {

// For each rank's cells in turn: whether the cell may have one of several values.
using Spent = std::vector<bool>;

class Claims {
public:
    Claims(const Window& window, Synchronization kind, int ranks, Spent& spent);

    // False, and nothing changes, if it would race.
    bool take(const Operation& operation);

    void close_epoch();

private:
    // How a cell is in use, by all origins or, where locks exclude, by one.
    struct Claim {
        std::optional<int> use;
        int actor = 0;            // or `several`
        bool is_mixed = false;    // its one actor has used it in more ways than one
        bool is_flushed = false;  // all that is complete at the target
    };

    struct Crowd {
        unsigned actors = 0;
        int operations = 0;
        bool is_written = false;

        bool has_several() const { return (actors & (actors - 1)) != 0; }
    };

    static std::optional<Claim> joined(const Claim& old, const Operation& operation);
    std::vector<Claim>& claims_of(int origin, int target);
    void complete(const Operation& by, int target);

    const std::size_t cells_;
    const Synchronization kind_;
    const int ranks_;
    Spent& spent_;
    std::vector<std::vector<Claim>> claims_;
    std::vector<Crowd> crowds_;
    std::vector<int> last_targets_;  // by origin
};

}  // namespace explore
