// What a datatype is made of, from the calls that decode it.
#pragma once

#include "core/library.hpp"

namespace shim {

struct Anatomy {
    MPI_Datatype element;        // the one predefined type in it, or MPI_DATATYPE_NULL
    bool is_plainly_contiguous;  // It is built in ways that MPICH, too, knows to leave no gap.

    // The size of a padded pair, or of the widest complex number, does not divide 16.
    bool has_awkward_element() const;
};

Anatomy anatomy_of(MPI_Datatype type);

}  // namespace shim
