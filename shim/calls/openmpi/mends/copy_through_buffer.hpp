// Does a local copy between two derived datatypes as a pack and an unpack.
//
// The packer of a type that is one run with gaps around it misreports what it has packed. A local copy from
// such a type into another derived one becomes two copies, into packed form and out of it.
#pragma once

#include "core/array.hpp"
#include "openmpi/other_calls.hpp"

namespace shim {

struct CopyThroughBuffer : Mend {
    static constexpr std::string_view name = "copy-through-buffer";
    static constexpr bool is_possible = release / 100 == 400;  // as its hook

    static bool concerns(const LocalCopy& call) {
        return call.source.type != call.target.type && has_learnt_the_insides() &&
               facts_of(call.source.type).is_one_run() && !facts_of(call.source.type).is_contiguous(2);
    }

    static bool triggers(const LocalCopy& call) {
        return concerns(call) && call.target.type != MPI_PACKED && call.source.count > 0 &&
               call.source.bytes() <= INT32_MAX;
    }

    static int act(const LocalCopy& call, Rest<LocalCopy> rest) {
        const Array<char> bytes = array_of<char>(call.source.bytes());
        if (!bytes) {
            return rest(call);
        }
        const Side packed(bytes.get(), static_cast<Count>(call.source.bytes()), MPI_PACKED);
        const int code = rest({call.source, packed});
        return code == MPI_SUCCESS ? rest({packed, call.target}) : code;
    }
};

}  // namespace shim
