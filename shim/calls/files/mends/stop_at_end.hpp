// Ends a nonblocking or split read at the end of the file, where ompio would ask for the rest for ever.
#pragma once

#include "files/system_calls.hpp"

namespace shim {

struct StopAtEnd : Mend {
    static constexpr std::string_view name = "stop-at-end";
    static constexpr bool is_possible = is_open_mpi;

    static bool triggers(const RequestShortfall& fall) {
        return fall.result == 0 && !is_a_write(fall.request);
    }

    // ompio compares the result with the request's size, and reads nothing else of it afterwards.
    static ssize_t act(const RequestShortfall& fall, Rest<RequestShortfall> rest) {
        fall.request.aio_nbytes = 0;
        return rest(fall);
    }
};

}  // namespace shim
