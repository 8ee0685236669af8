// Tells a job that opens a file under ompio by a path of about 245 characters or more, before that crashes
// it.
//
// ompio keeps the path until the close, so a short alias would need a descriptor of the guard's own.
#pragma once

#include <cstring>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

struct TellLongPath : Mend {
    static constexpr std::string_view name = "tell-long-path";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    // A component that the job has excluded has no settings.
    static void note(const OmpioOpening& opening) {
        constexpr std::size_t room = 256 - sizeof ".locktest.";
        constexpr std::size_t most_digits = 10;
        const std::size_t length = std::strlen(opening.path);
        if (length + most_digits <= room) {
            return;
        }
        int rank = 0;
        REAL(Comm_rank)(opening.communicator, &rank);
        if (length + (Text() << static_cast<std::uint64_t>(rank)).size() > room &&
            ompio_setting<int>("sharedfp_lockedfile_priority") != nullptr) {
            tell<TellLongPath>("ompio-long-path-crash", opening.path,
                               "the path is too long for ompio's buffer");
        }
    }
};

}  // namespace shim
