// The MPI call on a file that this thread is in, and what the library has done underneath it.
//
// An error handler may leave a call by a jump or an exception, and the call then seems to go on. So nothing
// here points to the stack, and only what happens to the library's own descriptor counts.
#pragma once

#include <fcntl.h>

#include "files/file.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

enum class Step : char { none, open, view, read, write, seek, allocate, sync, close };

struct CurrentCall {
    File* file;  // null in an open
    Step step;
    Manner manner;

    bool is_eventful;  // Some transfer has failed, or has fallen short.
    bool has_written;
    bool has_locked;
    bool has_counted_rounds;  // as ROMIO does before its aggregators exchange the data
    bool is_on_own_data;      // ompio is moving this rank's data, and not what it has gathered
    int exchanges;            // of those rounds, so far
    int read_error;

    // Places in the file.
    std::int64_t position = unknown;  // of the descriptor, for the drivers that seek before they read
    std::int64_t first_read = unknown;
    std::int64_t last_read = unknown;
    std::int64_t last_end = unknown;
    std::int64_t end_of_file = unknown;  // where a read has met it, or a seek has found it

    // Whether this rank reads or writes for others, or they for it.
    bool gathers() const {
        return has_counted_rounds || (file != nullptr && manner == Manner::collective && file->is_gathering);
    }
};

inline PER_THREAD CurrentCall current_call{};
inline PER_THREAD std::uint64_t number_of_call;

inline bool is_in_a_call() { return current_call.step != Step::none; }

inline void begin_call(Step step, File* file) {
    current_call = {};
    current_call.file = file;
    current_call.step = step;
    ++number_of_call;
}

inline int end_call(int code) {
    current_call.step = Step::none;
    current_call.file = nullptr;
    return code;
}

// What a mend keeps for the length of one call. Each call finds it as new.
template <typename State>
State& state_of_call() {
    static PER_THREAD struct {
        std::uint64_t call;
        State state;
    } kept{};
    if (kept.call != number_of_call) {
        kept = {number_of_call, {}};
    }
    return kept.state;
}

}  // namespace shim
