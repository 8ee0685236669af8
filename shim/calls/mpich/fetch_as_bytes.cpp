// fetch-as-bytes, for mpich-long-fetch-cut-short.
//
// The result buffer of a long fetch of awkward elements gets a type that covers the same bytes, but as bytes.
// No piece of the answer can end inside one of those.
#include <cstdlib>
#include <memory>

#include "../wrap.hpp"

#if MPICH_NUMVERSION >= 40100000
namespace shim {
namespace {

constexpr std::string_view mend = "fetch-as-bytes";
constexpr MPI_Count surely_in_one_piece = 4096;  // bytes

Next<decltype(PMPIX_Type_iov_len)> count_runs("PMPIX_Type_iov_len");
Next<decltype(PMPIX_Type_iov)> list_runs("PMPIX_Type_iov");

bool is_wanted() { return needs<mend>(); }

// The high bits of a handle say whether it is built in. The padded pairs are not.
struct ResultMayHaveGaps {
    template <typename... Rest>
    static bool concerns(Word /*origin*/, Word /*count*/, Word /*type*/, Word /*result*/,
                         Word /*result_count*/, Word result_type, Rest... /*rest*/) {
        return static_cast<std::uint32_t>(result_type) >> 31U != 0;
    }
};

template <typename Item>
using Array = std::unique_ptr<Item[], void (*)(void*)>;

template <typename Item>
Array<Item> array_of(MPI_Count items) {
    return {static_cast<Item*>(std::calloc(items + 1, sizeof(Item))), std::free};
}

// Fortran's sized types are predefined too.
bool is_freeable(MPI_Datatype type) {
    MPI_Count unused = 0;
    MPI_Count members = 0;
    int combiner = MPI_COMBINER_NAMED;
    REAL(Type_get_envelope_c)(type, &unused, &unused, &unused, &members, &combiner);
    return members > 0;
}

// An accumulate's type is made of one predefined type. MPI_Get_elements would be shorter, but crashes on
// pairs.
bool has_awkward_elements(MPI_Datatype type) {
    MPI_Count counts[4] = {};
    const auto& [integers, addresses, large_counts, types] = counts;
    int combiner = MPI_COMBINER_NAMED;
    REAL(Type_get_envelope_c)(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    if (types == 0) {
        int size = 0;
        REAL(Type_size)(type, &size);
        return size > 0 && 16 % size != 0;
    }
    const auto small = array_of<int>(integers);
    const auto places = array_of<MPI_Aint>(addresses);
    const auto large = array_of<MPI_Count>(large_counts);
    const auto members = array_of<MPI_Datatype>(types);
    if (!small || !places || !large || !members ||
        REAL(Type_get_contents_c)(type, integers, addresses, large_counts, types, small.get(), places.get(),
                                  large.get(), members.get()) != MPI_SUCCESS) {
        return false;
    }
    const bool is_awkward = has_awkward_elements(members[0]);
    for (MPI_Count member = 0; member < types; ++member) {
        if (is_freeable(members[member])) {
            REAL(Type_free)(&members[member]);
        }
    }
    return is_awkward;
}

// Null where the type needs no stand-in, or no memory is left for one.
MPI_Datatype bytes_of(MPI_Datatype type, MPI_Count result_count) {
    MPI_Count size = 0;
    MPI_Count runs = 0;
    if (result_count <= 0 || REAL(Type_size_x)(type, &size) != MPI_SUCCESS ||
        size <= surely_in_one_piece / result_count || !has_awkward_elements(type) ||
        count_runs.get()(type, size, &runs, &size) != MPI_SUCCESS) {
        return MPI_DATATYPE_NULL;
    }
    const auto pieces = array_of<MPIX_Iov>(runs);
    const auto lengths = array_of<MPI_Count>(runs);
    const auto starts = array_of<MPI_Count>(runs);
    MPI_Datatype bare = MPI_DATATYPE_NULL;
    MPI_Datatype bytes = MPI_DATATYPE_NULL;
    if (pieces && lengths && starts && list_runs.get()(type, 0, pieces.get(), runs, &runs) == MPI_SUCCESS) {
        for (MPI_Count run = 0; run < runs; ++run) {
            lengths[run] = pieces[run].iov_len;
            starts[run] = reinterpret_cast<MPI_Aint>(pieces[run].iov_base);
        }
        REAL(Type_create_hindexed_c)(runs, lengths.get(), starts.get(), MPI_BYTE, &bare);
    }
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
