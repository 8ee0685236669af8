#include "mpich/anatomy.hpp"

#include "core/array.hpp"

namespace shim {
namespace {

// The arguments that a type was made with. Only the large-count calls decode a type that was made with one.
struct Recipe {
    int combiner = MPI_COMBINER_NAMED;
    MPI_Count integers = 0;
    MPI_Count addresses = 0;
    MPI_Count large_counts = 0;
    MPI_Count types = 0;

    explicit Recipe(MPI_Datatype type) {
#if MPI_VERSION >= 4
        REAL(Type_get_envelope_c)(type, &integers, &addresses, &large_counts, &types, &combiner);
#else
        int counts[3] = {};
        REAL(Type_get_envelope)(type, &counts[0], &counts[1], &counts[2], &combiner);
        integers = counts[0], addresses = counts[1], types = counts[2];
#endif
    }

    bool read(MPI_Datatype type, int* small, MPI_Aint* places, [[maybe_unused]] MPI_Count* large,
              MPI_Datatype* members) const {
#if MPI_VERSION >= 4
        return REAL(Type_get_contents_c)(type, integers, addresses, large_counts, types, small, places, large,
                                         members) == MPI_SUCCESS;
#else
        return REAL(Type_get_contents)(type, int(integers), int(addresses), int(types), small, places,
                                       members) == MPI_SUCCESS;
#endif
    }
};

bool fills_its_extent(MPI_Datatype type) {
    MPI_Count size = 0;
    MPI_Count bound = 0;
    MPI_Count extent = 0;
    REAL(Type_size_x)(type, &size);
    REAL(Type_get_extent_x)(type, &bound, &extent);
    return size == extent;
}

}  // namespace

bool Anatomy::has_awkward_element() const {
    int size = 0;
    return element != MPI_DATATYPE_NULL && REAL(Type_size)(element, &size) == MPI_SUCCESS && size > 0 &&
           16 % size != 0;
}

// Fortran's sized types have no members, and are predefined too.
Anatomy anatomy_of(MPI_Datatype type) {
    const Recipe recipe(type);
    if (recipe.types == 0) {
        return {type, fills_its_extent(type)};
    }
    const auto small = array_of<int>(recipe.integers);
    const auto places = array_of<MPI_Aint>(recipe.addresses);
    const auto large = array_of<MPI_Count>(recipe.large_counts);
    const auto members = array_of<MPI_Datatype>(recipe.types);
    if (!small || !places || !large || !members ||
        !recipe.read(type, small.get(), places.get(), large.get(), members.get())) {
        return {MPI_DATATYPE_NULL, false};
    }
    Anatomy whole = anatomy_of(members[0]);
    for (MPI_Count member = 0; member < recipe.types; ++member) {
        if (member > 0 && anatomy_of(members[member]).element != whole.element) {
            whole.element = MPI_DATATYPE_NULL;
        }
        if (Recipe(members[member]).types > 0) {
            REAL(Type_free)(&members[member]);
        }
    }
    const bool is_dense_vector =
        recipe.combiner == MPI_COMBINER_VECTOR && recipe.integers == 3 && small[1] == small[2];
    whole.is_plainly_contiguous =
        whole.is_plainly_contiguous && (recipe.combiner == MPI_COMBINER_DUP ||
                                        recipe.combiner == MPI_COMBINER_CONTIGUOUS || is_dense_vector);
    return whole;
}

}  // namespace shim
