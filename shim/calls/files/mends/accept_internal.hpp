// Gives ompio the data representation "native" in place of "internal", which it refuses. ROMIO takes the two
// for the same.
#pragma once

#include <strings.h>

#include <cstring>

#include "files/calls.hpp"

namespace shim {

struct IsInternal {};

struct AcceptInternal : KeepsForEachFile<IsInternal> {
    static constexpr std::string_view name = "accept-internal";
    static constexpr bool is_possible = is_open_mpi;

    static bool triggers(const ViewChange& change) {
        return change.file.back_end == BackEnd::ompio && strcasecmp(change.representation, "internal") == 0;
    }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        ViewChange native = change;
        native.representation = "native";
        const int code = rest(native);
        if (code == MPI_SUCCESS) {
            new_state_of(change.file);
        }
        return code;
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        if (code == MPI_SUCCESS) {
            forget(change.file);
        }
        return code;
    }

    static int follow(const ViewQuery& query, Rest<ViewQuery> rest) {
        const int code = rest(query);
        if (code == MPI_SUCCESS && state_of(query.file) != nullptr) {
            std::memcpy(query.representation, "internal", sizeof "internal");
        }
        return code;
    }
};

}  // namespace shim
