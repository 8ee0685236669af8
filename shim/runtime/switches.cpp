#include "switches.hpp"

#include <algorithm>
#include <cstdlib>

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

}  // namespace

std::string_view take_word(std::string_view& list) {
    const std::string_view word(list.data(), std::min(list.find_first_of(",: \t\r\n"), list.size()));
    list.remove_prefix(std::min(word.size() + 1, list.size()));
    return word;
}

bool list_names(std::string_view list, std::string_view mend) {
    while (!list.empty()) {
        if (const std::string_view word = take_word(list); same_name(word, mend) || same_name(word, "all")) {
            return true;
        }
    }
    return false;
}

bool is_one_of(std::string_view typed, std::string_view names) {
    while (!names.empty()) {
        if (same_name(typed, take_word(names))) {
            return true;
        }
    }
    return false;
}

bool spells_out(const char* variable, std::string_view name) {
    const char* const value = getenv(variable);
    for (std::string_view list = value != nullptr ? value : ""; !list.empty();) {
        if (same_name(take_word(list), name)) {
            return true;
        }
    }
    return false;
}

bool only_observes() {
    return asked_once([] { return number_in("RMAGUARD_OBSERVE", 0) == 1; });
}

bool is_on(std::string_view mend) {
    const char* disabled = getenv("RMAGUARD_DISABLE");
    return !only_observes() && (disabled == nullptr || !list_names(disabled, mend));
}

bool is_needed(std::string_view mend) {
    const char* needed = getenv("RMAGUARD_NEEDED");
    return ((needed == nullptr || list_names(needed, mend)) && is_on(mend)) || is_opted_into(mend);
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

const char* first_set(std::initializer_list<const char*> variables) {
    for (const char* variable : variables) {
        if (const char* value = getenv(variable)) {
            return value;
        }
    }
    return nullptr;
}

const char* world_rank() {
    return first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
}

}  // namespace shim
