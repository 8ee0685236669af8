// Tells a job that sieves through a view which holds one rank's share of the whole job, although only some
// ranks have opened the file together.
//
// The other shares are then likely written through other opens, and a sieve can undo those writes. To know of
// them would cost every such open system calls, which only a job with a report pays. That needs no guess.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "runtime/process.hpp"

namespace shim {

struct TellPartialOpen : Mend {
    static constexpr std::string_view name = "tell-partial-open";
    static constexpr bool can_observe = false;

    static bool concerns(const SystemRead& read) { return read.is_of_a_sieve(); }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        if (concerns(read) && lacks_shares(read.file)) {
            tell<TellPartialOpen>("sieve-undoes-other-open", read.file.name(),
                                  "a write with gaps may undo one through another open of the file");
        }
        return rest(read);
    }

private:
    static bool lacks_shares(const File& file) {
        const View& view = file.view;
        if (view.size == 0 || view.extent % view.size != 0 || view.extent / view.size <= file.ranks ||
            (file.mode & MPI_MODE_UNIQUE_OPEN) != 0) {
            return false;
        }
        const ShortText shares = ShortText() << static_cast<std::uint64_t>(view.extent / view.size);
        return read_once([] { return world_size() != nullptr ? world_size() : ""; }) == shares.c_str() &&
               !asked_once([] { return has_log() && getenv("RMAGUARD_ROLL") != nullptr; });
    }
};

}  // namespace shim
