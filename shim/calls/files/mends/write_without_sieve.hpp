// Switches ompio's data sieving off for a collective write that has several aggregators.
//
// An aggregator that sieves reads a range, changes its own parts and writes all back, with no lock. With one
// aggregator that is safe, as long as wait-for-aggregators keeps the other ranks from writing meanwhile.
#pragma once

#include <utility>

#include "files/mends/wait_for_aggregators.hpp"
#include "files/ompio_setting.hpp"
#include "files/system_calls.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct WriteWithoutSieve : Mend {
    static constexpr std::string_view name = "write-without-sieve";
    static constexpr bool is_possible = knows_the_insides;

    static bool concerns(const FileTransfer& call) { return call.manner == Manner::collective; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const Handle& file = call.file;
        const bool is_safe = file.aggregators == 1 &&
                             (only_observes() || (file.are_all_guarded && is_on<WaitForAggregators>()));
        if (!call.writes || !concerns(call) || file.back_end != BackEnd::ompio || file.ranks == 1 ||
            is_safe) {
            return rest(call);
        }
        is_in_unsafe_write = true;
        // ompio never sieves in a job that has threads, so the switch matters to this call alone.
        bool* const sieves =
            is_on<WriteWithoutSieve>() ? ompio_setting<bool>("fbtl_posix_write_datasieving") : nullptr;
        const bool was_on = sieves != nullptr && std::exchange(*sieves, false);
        const int code = rest(call);
        if (was_on) {
            count(name);
            *sieves = true;
        }
        is_in_unsafe_write = false;
        return code;
    }

    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        if (only_observes()) {
            get_ahead_of_other_reads();
        }
        return code;
    }

    static bool concerns(const SystemRead& /*read*/) { return is_in_unsafe_write; }

    static bool exposes(const SystemRead& read) {
        return is_in_unsafe_write && read.offset != unknown_offset && Owner(read.descriptor).is_current_call;
    }

private:
    static inline PER_THREAD bool is_in_unsafe_write;
};

}  // namespace shim
