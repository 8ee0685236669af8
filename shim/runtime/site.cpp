#include "site.hpp"

#include <cstdlib>

#include "lines.hpp"
#include "once.hpp"

namespace shim {
namespace {

constexpr std::string_view catalogued_cures =
#include "cures.inc"
    ;

std::string_view rest_of_line(std::string_view lines, std::string_view first, std::string_view second = {}) {
    while (!lines.empty()) {
        std::string_view line = take_until(lines, "\n");
        if (same_name(take_field(line), first) && (second.empty() || same_name(take_field(line), second))) {
            return line;
        }
    }
    return {};
}

}  // namespace

std::string_view lines_of_site() {
    return read_once(
        [] { return content_of(getenv("RMAGUARD_SITE") != nullptr ? getenv("RMAGUARD_SITE") : ""); });
}

std::string_view variable(const char* name) {
    const char* const value = getenv(name);
    return value != nullptr ? value : rest_of_line(lines_of_site(), name);
}

std::string_view cures_of(std::string_view typed) {
    if (typed.empty()) {
        return {};
    }
    const std::string_view own = rest_of_line(lines_of_site(), "defect", typed);
    return own.data() != nullptr ? own : rest_of_line(catalogued_cures, typed);
}

bool stands_for(std::string_view typed, std::string_view name) {
    if (same_name(typed, name)) {
        return true;
    }
    for (std::string_view cures = cures_of(typed); !cures.empty();) {
        if (take_field(cures) == name) {
            return true;
        }
    }
    return false;
}

}  // namespace shim
