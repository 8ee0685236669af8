// Datatypes whose elements overlap neither each other, nor those of their neighbours in an array.
#pragma once

#include "program.hpp"
#include "random.hpp"

namespace explore {

// One of its type, nested up to three deep in these constructors.
Layout any_derived_type(Random& random, const std::vector<int>& constructors);

}  // namespace explore
