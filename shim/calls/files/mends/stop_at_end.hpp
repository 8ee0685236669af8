// Ends a nonblocking or split read at the end of the file, where ompio would ask for the rest for ever.
#pragma once

#include "files/calls.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct StopAtEnd : Mend {
    static constexpr std::string_view name = "stop-at-end";

    static bool concerns(const RequestResult& /*query*/) { return reads_in_the_background(); }

    // ompio compares the result with the request's size, and reads nothing else of it afterwards.
    static ssize_t follow(const RequestResult& query, Rest<RequestResult> rest) {
        const ssize_t result = rest(query);
        if (result == 0 && query.request->aio_nbytes != 0 && reader_of(*query.request) != nullptr) {
            expose<StopAtEnd>(query);
            if (is_on<StopAtEnd>()) {
                count(name);
                query.request->aio_nbytes = 0;
            }
        }
        return result;
    }
};

}  // namespace shim
