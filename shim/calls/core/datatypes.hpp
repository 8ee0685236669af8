// A datatype taken apart into runs of bytes, through the public interface alone.
#pragma once

#include <cstring>

#include "core/array.hpp"
#include "core/library.hpp"

namespace shim {

// What MPI_Type_get_contents says of a type. One that was made with large counts has its arguments where the
// plain constructor would have put them.
class Contents {
public:
    explicit Contents(MPI_Datatype type);
    Contents(const Contents&) = delete;
    Contents& operator=(const Contents&) = delete;
    ~Contents();

    // MPI_UNDEFINED if there is no memory left.
    int combiner = MPI_UNDEFINED;
    bool has_large_counts = false;
    MPI_Count type_count = 0;
    Array<MPI_Count> integers;
    Array<MPI_Aint> addresses;
    Array<MPI_Datatype> types;
};

inline bool is_a_type(MPI_Datatype type) { return type != MPI_DATATYPE_NULL && type != MPI_Datatype{}; }

bool is_named(MPI_Datatype type);

// It asks nothing. MPICH's own handles say whether they are built in.
inline bool may_be_derived([[maybe_unused]] MPI_Datatype type) {
    return is_open_mpi || has_standard_abi || !knows_the_insides || ((Word)type >> 30U & 3U) != 1;
}

// Frees a type unless it is a named one.
void release_type(MPI_Datatype& type);

// A type with the same map, which outlives the given one.
MPI_Datatype copy_of(MPI_Datatype type);

inline MPI_Count size_of(MPI_Datatype type) {
    MPI_Count size = 0;
    REAL(Type_size_x)(type, &size);
    return size;
}

// Where the data begins, or 1 if there are gaps in the type or between its copies.
inline MPI_Count gapless_start_of(MPI_Datatype type) {
    MPI_Count lower = 0;
    MPI_Count extent = 0;
    MPI_Count first = 0;
    MPI_Count span = 0;
    REAL(Type_get_extent_x)(type, &lower, &extent);
    REAL(Type_get_true_extent_x)(type, &first, &span);
    return span == extent && span == size_of(type) ? first : 1;
}

struct Run {
    MPI_Aint offset;
    MPI_Aint size;
};

// In the order of the type map.
class Runs {
public:
    explicit Runs(MPI_Datatype type);

    // False if the type could not be taken apart.
    explicit operator bool() const { return is_whole_; }

    const Run* begin() const { return runs_.get(); }
    const Run* end() const { return runs_.get() + count_; }
    MPI_Aint extent() const { return extent_; }
    MPI_Aint size() const;
    MPI_Aint least_offset() const;
    bool operator==(const Runs& other) const {
        return *this && other && extent_ == other.extent_ && count_ == other.count_ &&
               (count_ == 0 || std::memcmp(begin(), other.begin(), count_ * sizeof(Run)) == 0);
    }

    // A committed type of bytes with the same extent, whose offsets are less by `shift`. It has one level and
    // a lower bound of 0, which every back end reads rightly. Null if there is no memory left.
    MPI_Datatype as_flat_type(MPI_Aint shift) const;

private:
    struct Dimension;

    void add(Run run);
    void add_copies(const Runs& inner, MPI_Aint start, MPI_Aint copies);
    void add_array(const Contents& contents, const Runs& inner);
    void add_slices(const Dimension* dimension, int left, MPI_Aint start, const Runs& inner);
    void add_derived(const Contents& contents);

    Array<Run> runs_;
    std::size_t count_ = 0;
    std::size_t room_ = 0;
    MPI_Aint extent_ = 0;
    bool is_whole_ = true;
};

}  // namespace shim
