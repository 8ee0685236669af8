// The predefined reductions, for the cases and the explorer. Their words are those of the fact `reduction`.
#pragma once

#include <mpi.h>

#include <array>
#include <string>
#include <vector>

namespace harness {

// The explorer shrinks a program towards the first ones.
enum class Reduction {
    replace,
    no_op,
    sum,
    prod,
    max,
    min,
    land,
    lor,
    lxor,
    band,
    bor,
    bxor,
    maxloc,
    minloc
};

inline const std::vector<std::string> reduction_names{"replace", "no_op", "sum",    "prod",  "max",
                                                      "min",     "land",  "lor",    "lxor",  "band",
                                                      "bor",     "bxor",  "maxloc", "minloc"};

inline const std::string& word_for(Reduction reduction) {
    return reduction_names.at(static_cast<std::size_t>(reduction));
}

inline MPI_Op handle_of(Reduction reduction) {
    const std::array handles{MPI_REPLACE, MPI_NO_OP, MPI_SUM,  MPI_PROD, MPI_MAX,  MPI_MIN,    MPI_LAND,
                             MPI_LOR,     MPI_LXOR,  MPI_BAND, MPI_BOR,  MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};
    return handles.at(static_cast<std::size_t>(reduction));
}

}  // namespace harness
