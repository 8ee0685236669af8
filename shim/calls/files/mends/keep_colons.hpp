// Lets ROMIO open or delete a file whose name has a colon, as in a time of day. ROMIO takes what stands
// before it for the name of a file system, and fails if it knows of none such.
#pragma once

#include <algorithm>
#include <cstring>

#include "files/calls.hpp"
#include "runtime/text.hpp"

namespace shim {

struct KeepColons : Mend {
    static constexpr std::string_view name = "keep-colons";

    static bool triggers(const FileOpening& opening) { return is_misread(opening.path); }
    static bool triggers(const FileRemoval& removal) { return is_misread(removal.path); }

    template <typename Call, typename = std::enable_if_t<std::is_same_v<Call, FileOpening> ||
                                                         std::is_same_v<Call, FileRemoval>>>
    static int act(const Call& call, Rest<Call> rest) {
        Text path;
        path << "ufs:" << call.path;
        Call prefixed = call;
        prefixed.path = path.c_str();
        return rest(prefixed);
    }

private:
    // Each of ROMIO's prefixes is a short word of letters and digits, and a vendor may have added others.
    static bool is_misread(const char* path) {
        const char* const colon = path != nullptr && uses_romio() ? std::strchr(path, ':') : nullptr;
        return colon != nullptr &&
               std::any_of(path, colon, [](char letter) { return std::strchr("/._- ", letter) != nullptr; });
    }

    // ompio would take the prefix for a part of the name.
    static bool uses_romio() {
        const char* const chosen = is_open_mpi ? getenv("OMPI_MCA_io") : "romio";
        return chosen != nullptr &&
               (std::strcmp(chosen, "^ompio") == 0 ||
                (std::strncmp(chosen, "romio", 5) == 0 && std::strchr(chosen, ',') == nullptr));
    }
};

}  // namespace shim
