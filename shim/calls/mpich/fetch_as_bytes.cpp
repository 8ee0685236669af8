// fetch-as-bytes, for mpich-long-fetch-cut-short.
//
// The result buffer of a long fetch of awkward elements gets a type that covers the same bytes, but as bytes.
// No piece of the answer can end inside one of those.
#include <cstdlib>

#include "../wrap.hpp"

#if MPICH_NUMVERSION >= 40100000
#define REAL_EXTENSION(name) shim::Next<decltype(PMPIX_##name)>("PMPIX_" #name).get()

namespace shim {
namespace {

constexpr std::string_view mend = "fetch-as-bytes";
constexpr MPI_Count surely_in_one_piece = 4096;  // bytes

bool is_wanted() { return needs<mend>(); }

// The high bits of a handle say whether it is built in. The padded pairs are not.
struct ResultMayHaveGaps {
    template <typename... Rest>
    static bool concerns(Word /*origin*/, Word /*count*/, Word /*type*/, Word /*result*/,
                         Word /*result_count*/, Word result_type, Rest... /*rest*/) {
        return static_cast<std::uint32_t>(result_type) >> 31U != 0;
    }
};

// A pair counts as two elements, so a padded one gives an average that is no power of two.
bool has_awkward_elements(MPI_Datatype type, MPI_Count size) {
    MPI_Status status{};
    MPI_Count elements = 0;
    REAL(Status_set_elements_x)(&status, MPI_BYTE, size);
    REAL(Get_elements_x)(&status, type, &elements);
    return elements > 0 && (size % elements != 0 || 16 % (size / elements) != 0);
}

// Null where the type needs no stand-in, or no memory is left for one.
MPI_Datatype bytes_of(MPI_Datatype type, MPI_Count result_count) {
    MPI_Count size = 0;
    MPI_Count runs = 0;
    if (result_count <= 0 || REAL(Type_size_x)(type, &size) != MPI_SUCCESS ||
        size <= surely_in_one_piece / result_count || !has_awkward_elements(type, size) ||
        REAL_EXTENSION(Type_iov_len)(type, size, &runs, &size) != MPI_SUCCESS) {
        return MPI_DATATYPE_NULL;
    }
    auto* const pieces = static_cast<MPIX_Iov*>(std::calloc(runs, sizeof(MPIX_Iov)));
    auto* const numbers = static_cast<MPI_Count*>(std::calloc(2 * runs, sizeof(MPI_Count)));
    MPI_Datatype bare = MPI_DATATYPE_NULL;
    MPI_Datatype bytes = MPI_DATATYPE_NULL;
    if (pieces != nullptr && numbers != nullptr &&
        REAL_EXTENSION(Type_iov)(type, 0, pieces, runs, &runs) == MPI_SUCCESS) {
        for (MPI_Count run = 0; run < runs; ++run) {
            numbers[run] = pieces[run].iov_len;
            numbers[runs + run] = reinterpret_cast<MPI_Aint>(pieces[run].iov_base);
        }
        REAL(Type_create_hindexed_c)(runs, numbers, numbers + runs, MPI_BYTE, &bare);
    }
    std::free(pieces);
    std::free(numbers);
    if (bare != MPI_DATATYPE_NULL) {
        MPI_Aint bound = 0;
        MPI_Aint extent = 0;
        REAL(Type_get_extent)(type, &bound, &extent);
        REAL(Type_create_resized)(bare, bound, extent, &bytes);
        REAL(Type_free)(&bare);
        REAL(Type_commit)(&bytes);
        count(mend);
    }
    return bytes;
}

// Has the signature of the library's call, whatever its counts are and whatever follows the result.
template <typename Function, const char* name>
struct Fetching;

template <typename Count, typename... Rest, const char* name>
struct Fetching<int(const void*, Count, MPI_Datatype, void*, Count, MPI_Datatype, Rest...), name> {
    static int call(const void* origin, Count origin_count, MPI_Datatype origin_type, void* result,
                    Count result_count, MPI_Datatype result_type, Rest... rest) {
        static Next<decltype(call)> real(name);
        MPI_Datatype bytes = bytes_of(result_type, result_count);
        const int code = real.get()(origin, origin_count, origin_type, result, result_count,
                                    bytes != MPI_DATATYPE_NULL ? bytes : result_type, rest...);
        if (bytes != MPI_DATATYPE_NULL) {
            REAL(Type_free)(&bytes);
        }
        return code;
    }
};

}  // namespace
}  // namespace shim

#define WRAP_FETCH(name, arity)                                                 \
    static constexpr char real_##name[] = "PMPI_" #name;                        \
    using Fetching_##name = shim::Fetching<decltype(PMPI_##name), real_##name>; \
    WRAP_IF(name, arity, shim::is_wanted, Fetching_##name::call, shim::ResultMayHaveGaps)

WRAP_FETCH(Get_accumulate, 12)
WRAP_FETCH(Get_accumulate_c, 12)
WRAP_FETCH(Rget_accumulate, 13)
WRAP_FETCH(Rget_accumulate_c, 13)
#endif
