#pragma once

#include "files/transfer.hpp"

namespace shim {

// It counts from the call on by which a rank has lost about a megabyte.
struct OmpioCollectivesLeak : Watch {
    static constexpr std::string_view name = "ompio-collectives-leak";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = is_open_mpi;

    static bool concerns(const FileTransfer& call) {
        return call.may_gather() && (!call.writes || release < version(5, 0, 6)) &&
               is_awake<OmpioCollectivesLeak>();
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        constexpr std::uint64_t harmless_calls = 1000;
        static std::atomic<std::uint64_t> calls{0};
        const int code = rest(call);
        if (concerns(call) && call.has_gathered(code) && ++calls > harmless_calls) {
            expose<OmpioCollectivesLeak>(call);
        }
        return code;
    }
};

}  // namespace shim
