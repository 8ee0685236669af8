// A setting that is unsafe without some mends reaches a job as RMAGUARD_WITH_NAME="MEND,MEND=VALUE". It
// becomes NAME=VALUE only in a process that has those mends, just before MPI starts, and never against the
// user's own.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {

// Removes the text up to the separator, and the separator, and returns that text.
inline std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view piece(text.data(), std::min(text.find(separator), text.size()));
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
    return piece;
}

inline void apply_settings_of_mends(bool (*has_mend)(std::string_view)) {
    constexpr std::string_view prefix = "RMAGUARD_WITH_";
    const KeepErrno keep_errno;
    // setenv may move the array, but only appends to it.
    for (std::size_t index = 0; environ != nullptr && environ[index] != nullptr; ++index) {
        std::string_view entry = environ[index];
        if (!starts_with(entry, prefix)) {
            continue;
        }
        entry.remove_prefix(prefix.size());
        Text name;
        name << take_until(entry, '=');
        std::string_view mends = take_until(entry, '=');
        bool has_all = !mends.empty();
        while (has_all && !mends.empty()) {
            has_all = has_mend(take_until(mends, ','));
        }
        if (has_all) {
            setenv(name.c_str(), entry.data(), 0);
        }
    }
}

}  // namespace shim
