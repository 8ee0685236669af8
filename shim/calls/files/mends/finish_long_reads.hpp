// Reads the rest of a nonblocking read that Linux has cut at 2 GiB less one page, the most that it moves in
// one call.
#pragma once

#include "files/system_calls.hpp"

namespace shim {

struct FinishLongReads : Mend {
    static constexpr std::string_view name = "finish-long-reads";
    static constexpr Certainty certainty = Certainty::seen;

    static bool triggers(const RequestShortfall& fall) {
        return !is_a_write(fall.request) && fall.is_cut_by_linux();
    }

    // A failure in the rest leaves the count too low, as it would have been.
    static ssize_t act(const RequestShortfall& fall, Rest<RequestShortfall> rest) {
        const aiocb& request = fall.request;
        char* const buffer = static_cast<char*>(const_cast<void*>(request.aio_buf));
        const auto size = static_cast<ssize_t>(request.aio_nbytes);
        const Span rest_of_it{request.aio_offset + fall.result, request.aio_offset + size};
        const ssize_t more = read_span(request.aio_fildes, buffer + fall.result, rest_of_it);
        const ssize_t done = fall.result + std::max<ssize_t>(more, 0);
        return done == size ? done : rest({fall.file, fall.request, done, 0});
    }
};

}  // namespace shim
