// What the explorer needs to search with the programs of harness/files/.
#pragma once

#include "../features.hpp"
#include "files/model.hpp"

namespace harness::files {

inline constexpr const char* heading = "rmaguard-file-program";

// The same on every rank and machine.
Program generate(std::uint64_t seed, std::uint64_t number, int ranks, const explore::Avoidance& avoidance,
                 bool has_threads);

// Programs that are each one step simpler, the boldest steps first. Some are not valid. Following them always
// ends.
std::vector<Program> simplifications_of(const Program& program);

// Those of its last step, which in a shrunk program is the one that fails.
Names features_of(const Program& program);

std::string as_text(const Program& program);
Program parse(const std::string& text);

}  // namespace harness::files
