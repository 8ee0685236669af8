// Describes a buffer of several items of a derived type as one item, in a collective call that ompio's
// algorithm two_phase carries out.
#pragma once

#include <cstring>

#include "files/calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

struct JoinBuffer : Mend {
    static constexpr std::string_view name = "join-buffer";
    static constexpr bool is_possible = is_open_mpi;

    static bool concerns(const FileTransfer& call) {
        return call.may_gather() && call.count > 1 && may_use_two_phase();
    }

    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.is_valid() && !is_named(call.type);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        FileTransfer joined = call;
        joined.count = 1;
        REAL(Type_contiguous)(static_cast<int>(call.count), call.type, &joined.type);
        REAL(Type_commit)(&joined.type);
        const int code = rest(joined);
        REAL(Type_free)(&joined.type);
        return code;
    }

private:
    // It can be the choice wherever vulcan, which came with 4.0, is not to be had.
    static bool may_use_two_phase() {
        return asked_once([] {
            char* const* const setting = ompio_setting<char*>("fcoll");
            const std::string_view list = setting != nullptr && *setting != nullptr ? *setting : "";
            const auto allows = [&](const char* component) {
                return list.empty() || (list.find(component) == list.npos) == (list.front() == '^');
            };
            return allows("two_phase") && (release < version(4, 0) || !allows("vulcan"));
        });
    }
};

}  // namespace shim
