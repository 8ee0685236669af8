// Which mends the user and the site want on.
#pragma once

#include <cstdint>
#include <string_view>

#include "once.hpp"
#include "process.hpp"

namespace shim {

// Removes the first word of a list such as "unique-names, Teardown_Gate", and the separator behind it.
std::string_view take_word(std::string_view& list);

// Whether the typed word is one in a list of names, in any letter case and with _ for -.
bool is_one_of(std::string_view typed, std::string_view names);

// Whether the list in a variable has this name, or a defect that stands for it. "all" does not do.
bool spells_out(const char* variable, std::string_view name);

// Whether a mend is to count the calls that meet its defect, and to change nothing.
bool only_observes(std::string_view mend);

// For a mend, or for a defect that a setting cures.
bool is_on(std::string_view mend);

// For a mend that wraps MPI calls. RMAGUARD_NEEDED lists those that this MPI needs.
bool is_needed(std::string_view mend);

// For a mend that can change a correct job, and so is off unless RMAGUARD_ENABLE names it.
bool is_opted_into(std::string_view mend);

// Gives the process the settings that the deployment has chosen, and those of the defects in RMAGUARD_ENABLE.
// `rmaguard run` has done both itself. A value that the user has set stands.
void apply_settings();

// A variable that holds up to 9 digits, or else `fallback`.
std::uint64_t number_in(const char* variable, std::uint64_t fallback);

}  // namespace shim
