#include "mpich/anatomy.hpp"

#include "core/datatypes.hpp"

namespace shim {

bool Anatomy::has_awkward_element() const {
    return element != MPI_DATATYPE_NULL && size_of(element) > 0 && 16 % size_of(element) != 0;
}

Anatomy anatomy_of(MPI_Datatype type) {
    const Contents contents(type);
    if (MPI_Count bound = 0, extent = 0; contents.combiner != MPI_UNDEFINED && contents.type_count == 0) {
        REAL(Type_get_extent_x)(type, &bound, &extent);
        return {type, size_of(type) == extent};
    }
    if (contents.combiner == MPI_UNDEFINED) {
        return {MPI_DATATYPE_NULL, false};
    }
    Anatomy whole = anatomy_of(contents.types[0]);
    for (MPI_Count member = 1; member < contents.type_count; ++member) {
        whole.element =
            anatomy_of(contents.types[member]).element == whole.element ? whole.element : MPI_DATATYPE_NULL;
    }
    const bool is_dense_vector =
        contents.combiner == MPI_COMBINER_VECTOR && contents.integers[1] == contents.integers[2];
    whole.is_plainly_contiguous =
        whole.is_plainly_contiguous && (contents.combiner == MPI_COMBINER_DUP ||
                                        contents.combiner == MPI_COMBINER_CONTIGUOUS || is_dense_vector);
    return whole;
}

}  // namespace shim
