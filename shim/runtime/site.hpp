// What `rmaguard deploy` has chosen for this installation. It is in the file that RMAGUARD_SITE names, so
// that a job gets today's choice whenever its module was loaded. deployment/guards.py writes that file.
#pragma once

#include <string_view>

namespace shim {

// Each line is a word and what goes with it.
std::string_view lines_of_site();

// A variable of the environment, or else the site's line of that name. It has no data if there is neither.
std::string_view variable(const char* name);

// What naming a defect asks for: its mends, and settings as NAME=VALUE, between blanks. It has no data for a
// word that is no defect, of the catalogue or of the site.
std::string_view cures_of(std::string_view typed);

// Whether the typed word is this mend or defect, or a defect that this mend cures.
bool stands_for(std::string_view typed, std::string_view name);

}  // namespace shim
