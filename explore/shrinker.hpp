#pragma once

#include "program.hpp"

namespace explore {

// Programs that are each one step simpler, the boldest steps first. Some are not valid. Following them always
// ends.
std::vector<Program> simplifications_of(const Program& program);

}  // namespace explore
