// Judges what the ranks saw of the cells that they contended for.
#pragma once

#include "model.hpp"

namespace explore {

// `seen` has one outcome of each contest, end to end. Gives what is wrong with those of this rank's cells.
std::string objection_to(const std::vector<Value>& seen, const std::vector<Contest>& contests,
                         const Step& epoch, const ElementType& type, int rank);

}  // namespace explore
