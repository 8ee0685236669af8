#include "switches.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "kernel.hpp"
#include "text.hpp"

namespace shim {
namespace {

char folded(char letter) {
    if (letter >= 'A' && letter <= 'Z') {
        return static_cast<char>(letter - 'A' + 'a');
    }
    return letter == '_' ? '-' : letter;
}

bool same_name(std::string_view typed, std::string_view name) {
    return std::equal(typed.begin(), typed.end(), name.begin(), name.end(),
                      [](char left, char right) { return folded(left) == right; });
}

const char* world_rank() {
    for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (const char* rank = getenv(variable)) {
            return rank;
        }
    }
    return nullptr;
}

}  // namespace

bool list_names(std::string_view list, std::string_view mend) {
    while (!list.empty()) {
        const std::size_t length = std::min(list.find_first_of(", \t\r\n"), list.size());
        const std::string_view word(list.data(), length);
        if (same_name(word, mend) || same_name(word, "all")) {
            return true;
        }
        list.remove_prefix(std::min(length + 1, list.size()));
    }
    return false;
}

bool is_on(std::string_view mend) {
    const char* disabled = getenv("RMAGUARD_DISABLE");
    return disabled == nullptr || !list_names(disabled, mend);
}

bool is_opted_into(std::string_view mend) {
    const char* enabled = getenv("RMAGUARD_ENABLE");
    return enabled != nullptr && list_names(enabled, mend) && is_on(mend);
}

std::uint64_t number_in(const char* variable, std::uint64_t fallback) {
    const char* setting = getenv(variable);
    const std::string_view digits = setting != nullptr ? setting : "";
    if (digits.empty() || digits.size() > 9 || digits.find_first_not_of("0123456789") != digits.npos) {
        return fallback;
    }
    std::uint64_t number = 0;
    for (const char digit : digits) {
        number = number * 10 + static_cast<std::uint64_t>(digit - '0');
    }
    return number;
}

bool is_rank() { return world_rank() != nullptr; }

void log(std::string_view mend, std::string_view action, std::string_view subject) {
    const char* destination = getenv("RMAGUARD_LOG");
    if (destination == nullptr || destination[0] == '\0' || std::string_view(destination) == "0") {
        return;
    }
    const KeepErrno keep_errno;
    Text line;
    line << "rmaguard: rank " << (is_rank() ? world_rank() : "-") << " pid "
         << static_cast<std::uint64_t>(getpid()) << ": " << mend << ": " << action << " " << subject << "\n";

    const bool to_file = std::string_view(destination).find('/') != std::string_view::npos;
    const int descriptor =
        to_file ? kernel::open(destination, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, 0600)
                : STDERR_FILENO;
    if (descriptor >= 0) {
        syscall(SYS_write, descriptor, line.c_str(), line.size());
        if (to_file) {
            kernel::close(descriptor);
        }
    }
}

}  // namespace shim
