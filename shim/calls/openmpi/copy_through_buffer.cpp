// copy-through-buffer, for derived-to-derived-put-crash.
//
// A local copy between two derived types becomes two copies, into packed form and out of it.
#include <cstdlib>

#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "copy-through-buffer";

// 0 where the library may do it directly. The library also copies while it starts and ends.
int packed_size(const Side& source, const Side& target) {
    MPI_Count size = 0;
    if (needs<mend>() && is_built_for_this_mpi() && has_world() && is_derived(source.type) &&
        is_derived(target.type)) {
        REAL(Type_size_x)(source.type, &size);
    }
    return source.count > 0 && size <= INT32_MAX / source.count ? static_cast<int>(size) * source.count : 0;
}

}  // namespace

int copy_through_buffer(LocalCopy* copy, const Side& source, const Side& target) {
    const int size = packed_size(source, target);
    void* const packed = size > 0 ? std::malloc(size) : nullptr;
    if (packed == nullptr) {
        return copy(source.buffer, source.count, source.type, target.buffer, target.count, target.type);
    }
    count(mend);
    int code = copy(source.buffer, source.count, source.type, packed, size, MPI_PACKED);
    code =
        code == MPI_SUCCESS ? copy(packed, size, MPI_PACKED, target.buffer, target.count, target.type) : code;
    std::free(packed);
    return code;
}

}  // namespace shim
