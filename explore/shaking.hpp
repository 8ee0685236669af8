// Seeded delays, at the MPI calls that synchronize and at the system calls below them.
#pragma once

#include <unistd.h>

#include <optional>

#include "interception.hpp"
#include "lifetime.hpp"
#include "random.hpp"

namespace explore {

class Shaking {
public:
    // With seed 0 it does nothing.
    explicit Shaking(std::uint64_t seed) : random_(seed * 64 + harness::world_rank()) {
        if (seed != 0) {
            interception_.emplace(harness::Goal::none(), [this](const harness::Call& call) {
                pause(call.removes ? 3000 : 200);
                return 0;
            });
        }
    }

    void pause(int most_microseconds = 500) {
        if (interception_ && random_.one_in(2)) {
            usleep(random_.below(most_microseconds));
        }
    }

private:
    Random random_;
    std::optional<harness::Interception> interception_;
};

}  // namespace explore
