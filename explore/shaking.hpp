// Seeded delays, at the MPI calls that synchronize and at the system calls below them.
#pragma once

#include <unistd.h>

#include <optional>

#include "interception.hpp"
#include "lifetime.hpp"
#include "random.hpp"
#include "transcript.hpp"

namespace explore {

class Shaking {
public:
    // With seed 0 it does nothing.
    explicit Shaking(std::uint64_t seed) : random_(seed * 64 + harness::world_rank()), is_on_(seed != 0) {
        if (is_on_ && harness::is_transcribing()) {
            harness::define(in_c);
        } else if (is_on_) {
            interception_.emplace(harness::Goal::none(), [this](const harness::Call& call) {
                pause(call.removes ? 3000 : 200);
                return 0;
            });
        }
    }

    void pause(int most_microseconds = 500) {
        if (is_on_ && harness::is_transcribing()) {
            harness::write_statement("LATE;");
        } else if (is_on_ && random_.one_in(2)) {
            usleep(random_.below(most_microseconds));
        }
    }

private:
    static constexpr const char* in_c = R"(#include <fcntl.h>
#include <unistd.h>
/* It takes the right timing, so some calls are made late. */
#define LATE if ((turn >> rank) & 1) usleep(500)
int unlink(const char* path) { usleep(3000); return unlinkat(AT_FDCWD, path, 0); }
)";

    Random random_;
    bool is_on_;
    std::optional<harness::Interception> interception_;
};

}  // namespace explore
