// What the environment asks of the shim: RMAGUARD_DISABLE, RMAGUARD_ENABLE and RMAGUARD_LOG.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim {

// Whether a list such as "unique-names, Teardown_Gate" names the mend, or says "all".
bool list_names(std::string_view list, std::string_view mend);

bool is_on(std::string_view mend);

// For a mend that can change a correct job, and so is off unless RMAGUARD_ENABLE names it.
bool is_opted_into(std::string_view mend);

// A variable that holds up to 9 digits, or else `fallback`.
std::uint64_t number_in(const char* variable, std::uint64_t fallback);

// Whether a launcher started this process, or one of its ancestors, as a rank.
bool is_rank();

// Writes one line, if RMAGUARD_LOG asks for it.
void log(std::string_view mend, std::string_view action, std::string_view subject);

}  // namespace shim
