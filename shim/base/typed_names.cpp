// Warns of what RMAGUARD_DISABLE and RMAGUARD_ENABLE say in vain. `rmaguard run` has done so already, and has
// corrected them. This is for a job that got the shim in another way.
#include <cstdlib>

#include "base/mends.hpp"
#include "runtime/log.hpp"
#include "runtime/site.hpp"
#include "runtime/switches.hpp"

namespace shim {

void check_typed_names() {
    const char* rank = world_rank();
    if (rank == nullptr || std::string_view(rank) != "0") {
        return;
    }
    for (const char* variable : {"RMAGUARD_DISABLE", "RMAGUARD_ENABLE"}) {
        const char* value = getenv(variable);
        for (std::string_view list = value != nullptr ? value : ""; !list.empty();) {
            if (const std::string_view word = take_word(list);
                !word.empty() && !is_one_of(word, MEND_NAMES) && cures_of(word).data() == nullptr) {
                warn({variable, " names ", word,
                      ", which is neither a defect nor a mend. `rmaguard explain` lists them"});
            }
        }
    }
    const char* enabled = getenv("RMAGUARD_ENABLE");
    if (enabled != nullptr && enabled[0] != '\0' && spells_out("RMAGUARD_DISABLE", "all")) {
        warn({"RMAGUARD_ENABLE has no effect beside RMAGUARD_DISABLE=all"});
    }
}

}  // namespace shim
