// A model of the predefined reductions on the predefined types, in plain C++ and independent of any MPI.
#pragma once

#include <string>
#include <vector>

#include "harness.hpp"
#include "reductions.hpp"

namespace harness {

// The bytes of one element.
using Element = std::string;

struct ElementType {
    std::string name;
    MPI_Datatype handle;
    std::size_t extent;
    std::vector<Reduction> reductions;  // those that the standard allows on it
    // Pairs of a target's and an origin's value, chosen to tell a wrong width, sign or reduction apart. None
    // makes a signed sum or product overflow, and floating-point results are exact.
    std::vector<std::pair<Element, Element>> (*samples)(Reduction);
    Element (*reduce)(Reduction, const Element& target, const Element& origin);
    // Values compare by this text, since padding bytes may hold anything.
    std::string (*show)(const Element&);
};

// Types that libraries tend to get right or wrong together.
struct TypeClass {
    const char* name;
    std::vector<ElementType> (*types)();
    bool can_compare_and_swap;
};

const std::vector<TypeClass>& type_classes();

// The value-and-index pairs whose extent is more than their size. They are not among the others.
TypeClass padded_pair_class();

}  // namespace harness
