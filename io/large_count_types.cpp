// A type from one of MPI 4's large-count constructors serves a file like any other.
#include "harness.hpp"

namespace harness {
namespace {

// Each takes the first and the third of three words, or all of them.
struct LargeCountType {
    const char* name;
    int (*make)(MPI_Datatype* made);
};

#if MPI_VERSION >= 4
const MPI_Count ones[] = {1, 1};
const MPI_Count in_words[] = {0, 2};
const MPI_Count in_bytes[] = {0, 16};
const MPI_Count two_by_two[] = {2, 2};
const MPI_Count two_by_one[] = {2, 1};
const MPI_Count origin[] = {0, 0};
const MPI_Count three[] = {3};
const int cyclically[] = {MPI_DISTRIBUTE_CYCLIC};
const int one[] = {1};
const int two[] = {2};
const MPI_Datatype two_words[] = {MPI_UINT64_T, MPI_UINT64_T};
#define TYPE(name, call, ...)                                                             \
    LargeCountType {                                                                      \
#name, [](MPI_Datatype * made) { return MPI_Type_##call##_c(__VA_ARGS__, made); } \
    }
#else
#define TYPE(name, ...) \
    LargeCountType { #name, nullptr }
#endif

void write_with(const LargeCountType& type) {
    if (type.make == nullptr) {
        unsupported("this MPI has no large-count calls");
    }
    const ScratchPath path(world());
    const FactScope facts(Facts{{"shape", "large_count_type"}});
    MPI_Datatype ends = MPI_DATATYPE_NULL;
    require_success(type.name, type.make(&ends));
    CHECKED(MPI_Type_commit(&ends));
    const std::vector<FileWord> words = words_of(world_rank(), 3);
    {
        const File file(world(), path.c_str());
        CHECKED(MPI_File_set_view(file, MPI_Offset{24} * world_rank(), MPI_UINT64_T, ends, "native",
                                  MPI_INFO_NULL));
        CHECKED(MPI_File_write_all(file, words.data(), 1, ends, MPI_STATUS_IGNORE));
    }
    CHECKED(MPI_Type_free(&ends));
    world().barrier();
    const std::vector<FileWord> found = stored_words(path.c_str(), std::size_t{3} * world_rank(), 3);
    if (found[0] != words[0] || found[2] != words[2]) {
        fail("wrong data", "the words are not where the type puts them", {{"problem", "file_bytes"}});
    }
}

CASE(LargeCountVector, ServesAsViewAndBuffer, Needs().ranks(4)) {
    write_with(TYPE(vector, vector, 2, 1, 2, MPI_UINT64_T));
}

CASE(LargeCountVector, HasItsExtentInExternal32, Needs().ranks(4).full()) {
#if MPI_VERSION >= 4
    const ScratchPath path(world());
    const File file(world(), path.c_str());
    MPI_Datatype ends = MPI_DATATYPE_NULL;
    MPI_Count extent = 0;
    CHECKED(MPI_Type_vector_c(2, 1, 2, MPI_UINT64_T, &ends));
    CHECKED(MPI_Type_commit(&ends));
    CHECKED(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    CHECKED(MPI_File_get_type_extent_c(file, ends, &extent));
    CHECKED(MPI_Type_free(&ends));
    EXPECT_EQ(extent, 24) << finding_mark << "the extent of three words is " << extent;
#else
    unsupported("this MPI has no large-count calls");
#endif
}

TOPIC(LargeCountTypes,
      one_of(TYPE(contiguous, contiguous, 3, MPI_UINT64_T),
             TYPE(hvector, create_hvector, 2, 1, 16, MPI_UINT64_T),
             TYPE(indexed, indexed, 2, ones, in_words, MPI_UINT64_T),
             TYPE(hindexed, create_hindexed, 2, ones, in_bytes, MPI_UINT64_T),
             TYPE(indexed_block, create_indexed_block, 2, 1, in_words, MPI_UINT64_T),
             TYPE(hindexed_block, create_hindexed_block, 2, 1, in_bytes, MPI_UINT64_T),
             TYPE(struct, create_struct, 2, ones, in_bytes, two_words),
             TYPE(subarray, create_subarray, 2, two_by_two, two_by_one, origin, MPI_ORDER_C, MPI_UINT64_T),
             TYPE(darray, create_darray, 2, 0, 1, three, cyclically, one, two, MPI_ORDER_C, MPI_UINT64_T)));

CASE_P(LargeCountTypes, ServeAsViewsAndBuffers, Needs().ranks(4).full()) { write_with(parameter()); }

#undef TYPE

}  // namespace
}  // namespace harness
