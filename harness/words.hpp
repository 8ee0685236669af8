// The enumerations that the cases and the explorer share, with the words that facts and saved programs have.
// The explorer shrinks a program towards the first of each.
#pragma once

#include <mpi.h>

#include <array>
#include <string>
#include <vector>

namespace harness {

using Names = std::vector<std::string>;

template <typename Choice>
const std::string& name_in(const Names& names, Choice choice) {
    return names.at(static_cast<std::size_t>(choice));
}

enum class Flavor { allocate, create, dynamic, shared };
inline const Names flavor_names{"allocate", "create", "dynamic", "shared"};

inline const std::string& name_of(Flavor flavor) { return name_in(flavor_names, flavor); }

// clang-format off
enum class Reduction { replace, no_op, sum, prod, max, min, land, lor, lxor, band, bor, bxor, maxloc, minloc };
inline const Names reduction_names{
    "replace", "no_op", "sum", "prod", "max", "min", "land", "lor", "lxor", "band", "bor", "bxor", "maxloc", "minloc"};
// clang-format on

inline MPI_Op handle_of(Reduction reduction) {
    const std::array handles{MPI_REPLACE, MPI_NO_OP, MPI_SUM,  MPI_PROD, MPI_MAX,  MPI_MIN,    MPI_LAND,
                             MPI_LOR,     MPI_LXOR,  MPI_BAND, MPI_BOR,  MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};
    return handles.at(static_cast<std::size_t>(reduction));
}

}  // namespace harness
