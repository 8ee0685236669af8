// Gives ompio the data representation "native" in place of "internal", which it refuses. ROMIO takes the two
// for the same.
#pragma once

#include <strings.h>

#include "files/calls.hpp"

namespace shim {

struct AcceptInternal : Mend {
    static constexpr std::string_view name = "accept-internal";

    static bool triggers(const ViewChange& change) {
        return change.file.back_end == BackEnd::ompio && strcasecmp(change.representation, "internal") == 0;
    }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        return change.replace_with({change.displacement, change.etype, change.filetype, "native"}, rest);
    }
};

}  // namespace shim
