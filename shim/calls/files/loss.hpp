// Data that one rank has failed to get into one file.
#pragma once

#include <algorithm>
#include <cstdint>

namespace shim {

inline constexpr std::int64_t unknown_offset = -1;

struct Span {
    std::int64_t offset;
    std::int64_t end;
};

// The error and the call are those of the first failure. The span covers all of them.
struct Loss {
    int error;  // 0 while nothing is lost
    int rank;   // in the world
    Span span;
    char call[8];

    explicit operator bool() const { return error != 0; }

    void add(const Loss& later) {
        if (error == 0) {
            *this = later;
        } else if (later) {
            span = {std::min(span.offset, later.span.offset), std::max(span.end, later.span.end)};
        }
    }

    void make_good(const Span& written) {
        if (written.offset <= span.offset && span.offset < written.end) {
            span.offset = written.end;
            error = span.offset < span.end ? error : 0;
        }
    }

    void cut_at(std::int64_t size) {
        span.end = std::min(span.end, size);
        error = std::max<std::int64_t>(span.offset, 0) < span.end ? error : 0;
    }
};

}  // namespace shim
