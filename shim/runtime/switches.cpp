#include "switches.hpp"

#include <cstdlib>

#include "kernel.hpp"
#include "lines.hpp"
#include "mpi_paths.hpp"
#include "policy.hpp"
#include "site.hpp"

namespace shim {
namespace {

bool is_named_in(const char* list, std::string_view mend) {
    return spells_out(list, mend) || spells_out(list, "all");
}

// A variable would outrank the user's own file of Open MPI's parameters. `deploy` has looked at the site's.
bool may_be_in_a_file(std::string_view name) {
    constexpr std::string_view prefix = "OMPI_MCA_";
    if (!starts_with(name, prefix)) {
        return false;
    }
    name.remove_prefix(prefix.size());
    const char* const home = getenv("HOME");
    for (auto lines =
             content_of((Text() << (home != nullptr ? home : "") << "/.openmpi/mca-params.conf").c_str());
         !lines.empty();) {
        std::string_view line = take_until(lines, "\n");
        if (std::string_view key = take_field(line); take_until(key, "=") == name) {
            return true;
        }
    }
    return first_set({"OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_param_files",
                      "OMPI_MCA_mca_base_envar_file_prefix", "OMPI_MCA_mca_base_param_file_prefix"}) !=
           nullptr;
}

void apply_settings_among(std::string_view cures) {
    while (!cures.empty()) {
        std::string_view value = take_field(cures);
        if (value.find('=') != value.npos) {
            const ShortText name = ShortText() << take_until(value, "=");
            if (!may_be_in_a_file(name.c_str())) {
                setenv(name.c_str(), (Text() << value).c_str(), 0);
            }
        }
    }
}

}  // namespace

std::string_view take_word(std::string_view& list) { return take_until(list, ",: \t\r\n"); }

bool is_one_of(std::string_view typed, std::string_view names) {
    while (!names.empty()) {
        if (same_name(typed, take_word(names))) {
            return true;
        }
    }
    return false;
}

bool spells_out(const char* name_of_list, std::string_view name) {
    // Only the user writes the other lists, and only they have defects in them.
    if (std::string_view(name_of_list) == "RMAGUARD_NEEDED") {
        return is_one_of(name, variable(name_of_list));
    }
    const char* const value = getenv(name_of_list);
    for (std::string_view list = value != nullptr ? value : ""; !list.empty();) {
        if (stands_for(take_word(list), name)) {
            return true;
        }
    }
    return false;
}

bool only_observes(std::string_view mend) { return mode_of(mend) == Mode::observe && !is_on(mend); }

// In a job that is guarded, a mend that the user names is on whatever the policy says of its defect.
bool is_on(std::string_view mend) {
    return !is_named_in("RMAGUARD_DISABLE", mend) &&
           (mode_of(mend) == Mode::guard ||
            (spells_out("RMAGUARD_ENABLE", mend) && mode_of_job() == Mode::guard));
}

bool is_needed(std::string_view mend) {
    const bool is_listed =
        variable("RMAGUARD_NEEDED").data() == nullptr || is_named_in("RMAGUARD_NEEDED", mend);
    return (is_listed && is_on(mend)) || is_opted_into(mend);
}

bool is_opted_into(std::string_view mend) { return is_named_in("RMAGUARD_ENABLE", mend) && is_on(mend); }

void apply_settings() {
    static std::atomic<bool> is_done{false};
    const KeepErrno keep_errno;
    if (is_done.exchange(true)) {
        return;
    }
    for (std::string_view lines = getenv("RMAGUARD_NEEDED") == nullptr ? lines_of_site() : "";
         !lines.empty();) {
        if (std::string_view line = take_until(lines, "\n");
            take_field(line) == "setting" && is_on(take_field(line))) {
            apply_settings_among(line);
        }
    }
    const char* const enabled = getenv("RMAGUARD_ENABLE");
    for (std::string_view list = enabled != nullptr ? enabled : ""; !list.empty();) {
        if (const std::string_view defect = take_word(list); !cures_of(defect).empty() && is_on(defect)) {
            apply_settings_among(cures_of(defect));
        }
    }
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

}  // namespace shim
