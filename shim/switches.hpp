// What the environment asks of the shim: RMAGUARD_DISABLE and RMAGUARD_LOG.
#pragma once

#include <string_view>

namespace shim {

// Whether a list such as "unique-names, Teardown_Gate" names the mend, or says "all".
bool list_names(std::string_view list, std::string_view mend);

bool is_on(std::string_view mend);

// Writes one line, if RMAGUARD_LOG asks for it.
void log(std::string_view mend, std::string_view action, std::string_view subject);

}  // namespace shim
