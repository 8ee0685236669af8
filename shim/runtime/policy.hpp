// The site's policy, which docs/admins.md describes. A line with a mistake counts for nothing here;
// deployment/policy.py is what refuses it.
#pragma once

#include <string_view>

namespace shim {

enum class Mode { guard, observe, leave };

// RMAGUARD_OBSERVE outranks the rules that name no defect, and those outrank the deployment's own mode.
Mode mode_of_job();

// For a mend or a defect.
Mode mode_of(std::string_view name);

// Calls `visit(mode, defect)` for each rule that fits this job and names a defect.
void for_each_exception(void (*visit)(Mode, std::string_view, void*), void* state);

bool has_policy();

// Whether a file raises no alarm.
bool is_quiet(std::string_view path);

}  // namespace shim
