// step-in-pairs, for stride-of-minus-one.
//
// A vector whose stride is -1 byte gets the same type map from pairs of blocks, which step back by two.
#include "../wrap.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "step-in-pairs";

bool is_wanted() { return needs<mend>(); }

// Anything else goes to the library as it is, which has its own answers to it.
bool has_several_blocks(int blocks, int length, MPI_Datatype old_type, const MPI_Datatype* type) {
    return blocks > 1 && length > 0 && old_type != nullptr && old_type != MPI_DATATYPE_NULL &&
           type != nullptr;
}

int make_from_pairs(int blocks, int length, MPI_Datatype old_type, MPI_Datatype* type) {
    count(mend);
    const MPI_Aint in_a_pair[] = {0, -1};
    MPI_Datatype pair = MPI_DATATYPE_NULL;
    int code = REAL(Type_create_hindexed_block)(2, length, in_a_pair, old_type, &pair);
    if (code != MPI_SUCCESS) {
        return code;
    }
    MPI_Datatype members[] = {MPI_DATATYPE_NULL, old_type};
    code = REAL(Type_create_hvector)(blocks / 2, 1, -2, pair, &members[0]);
    REAL(Type_free)(&pair);
    if (code != MPI_SUCCESS) {
        return code;
    }
    const int lengths[] = {1, length};
    const MPI_Aint starts[] = {0, 1 - blocks};
    code = REAL(Type_create_struct)(1 + blocks % 2, lengths, starts, members, type);
    REAL(Type_free)(&members[0]);
    return code;
}

int vector(int blocks, int length, int stride, MPI_Datatype old_type, MPI_Datatype* type) {
    MPI_Aint bound = 0;
    MPI_Aint extent = 0;
    if ((stride == -1 || stride == 1) && stride != length &&
        has_several_blocks(blocks, length, old_type, type)) {
        REAL(Type_get_extent)(old_type, &bound, &extent);
    }
    return extent * stride == -1 ? make_from_pairs(blocks, length, old_type, type)
                                 : REAL(Type_vector)(blocks, length, stride, old_type, type);
}

int hvector(int blocks, int length, MPI_Aint stride, MPI_Datatype old_type, MPI_Datatype* type) {
    return stride == -1 && has_several_blocks(blocks, length, old_type, type)
               ? make_from_pairs(blocks, length, old_type, type)
               : REAL(Type_create_hvector)(blocks, length, stride, old_type, type);
}

}  // namespace
}  // namespace shim

WRAP(Type_vector, 5, shim::is_wanted, shim::vector)
WRAP(Type_create_hvector, 5, shim::is_wanted, shim::hvector)
