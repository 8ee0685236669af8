#include "core/datatypes.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

namespace shim {
namespace {

struct Envelope {
    MPI_Count integers = 0;
    MPI_Count addresses = 0;
    MPI_Count large_counts = 0;
    MPI_Count types = 0;
    int combiner = MPI_UNDEFINED;

    explicit Envelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
        REAL(Type_get_envelope_c)(type, &integers, &addresses, &large_counts, &types, &combiner);
#else
        int counts[3] = {};
        REAL(Type_get_envelope)(type, counts, counts + 1, counts + 2, &combiner);
        integers = counts[0], addresses = counts[1], types = counts[2];
#endif
    }

    bool get_contents(MPI_Datatype type, int* small, MPI_Aint* places, [[maybe_unused]] MPI_Count* large,
                      MPI_Datatype* inner) const {
#if MPI_VERSION >= 4
        return REAL(Type_get_contents_c)(type, integers, addresses, large_counts, types, small, places, large,
                                         inner) == MPI_SUCCESS;
#else
        return REAL(Type_get_contents)(type, int(integers), int(addresses), int(types), small, places,
                                       inner) == MPI_SUCCESS;
#endif
    }

    // How many of the large counts, at their end, the plain constructor takes as addresses.
    MPI_Count addresses_among(const MPI_Count* large) const {
        switch (large_counts != 0 ? combiner : MPI_UNDEFINED) {
            case MPI_COMBINER_HVECTOR:
                return 1;
            case MPI_COMBINER_RESIZED:
                return 2;
            case MPI_COMBINER_HINDEXED:
            case MPI_COMBINER_HINDEXED_BLOCK:
            case MPI_COMBINER_STRUCT:
                return large[0];
            default:
                return 0;
        }
    }

    MPI_Count integers_before_large_counts() const {
        return combiner == MPI_COMBINER_DARRAY ? 3 : combiner == MPI_COMBINER_SUBARRAY ? 1 : 0;
    }

    // Fortran's parameterized types have contents, but are predefined all the same.
    bool is_predefined() const {
        return combiner != MPI_UNDEFINED && types == 0 && combiner != MPI_COMBINER_STRUCT;
    }
};

}  // namespace

Contents::Contents(MPI_Datatype type) {
    const Envelope envelope(type);
    if (envelope.is_predefined()) {
        combiner = MPI_COMBINER_NAMED;
        return;
    }
    const Array<int> small = array_of<int>(envelope.integers);
    const Array<MPI_Count> large = array_of<MPI_Count>(envelope.large_counts);
    integers = array_of<MPI_Count>(envelope.integers + envelope.large_counts);
    addresses = array_of<MPI_Aint>(envelope.addresses + envelope.large_counts);
    types = array_of<MPI_Datatype>(envelope.types);
    if (envelope.combiner == MPI_UNDEFINED || !small || !large || !integers || !addresses || !types ||
        !envelope.get_contents(type, small.get(), addresses.get(), large.get(), types.get())) {
        return;
    }
    combiner = envelope.combiner;
    has_large_counts = envelope.large_counts != 0;
    type_count = envelope.types;

    int* const later = small.get() + envelope.integers_before_large_counts();
    MPI_Count* const end = large.get() + envelope.large_counts;
    MPI_Count* const places = end - envelope.addresses_among(large.get());
    MPI_Count* next = std::copy(small.get(), later, integers.get());
    next = std::copy(large.get(), places, next);
    std::copy(later, small.get() + envelope.integers, next);
    std::copy(places, end, addresses.get());
}

Contents::~Contents() { std::for_each(types.get(), types.get() + type_count, release_type); }

bool is_named(MPI_Datatype type) { return Envelope(type).is_predefined(); }

void release_type(MPI_Datatype& type) {
    if (type != MPI_DATATYPE_NULL && !is_named(type)) {
        REAL(Type_free)(&type);
    }
    type = MPI_DATATYPE_NULL;
}

// MPI_Type_dup would call the program's functions that copy attributes.
MPI_Datatype copy_of(MPI_Datatype type) {
    if (!is_named(type)) {
        REAL(Type_contiguous)(1, type, &type);
        REAL(Type_commit)(&type);
    }
    return type;
}

// A pair for MPI_MINLOC may have a gap.
Runs::Runs(MPI_Datatype type) {
    const Contents contents(type);
    MPI_Aint lower = 0;
    REAL(Type_get_extent)(type, &lower, &extent_);
    if (MPI_Aint span = 0; contents.combiner == MPI_COMBINER_NAMED) {
        REAL(Type_get_true_extent)(type, &lower, &span);
        is_whole_ = span == size_of(type);
        add({0, span});
    } else {
        add_derived(contents);
    }
}

MPI_Aint Runs::size() const {
    MPI_Aint bytes = 0;
    for (const Run& run : *this) {
        bytes += run.size;
    }
    return bytes;
}

MPI_Aint Runs::least_offset() const {
    const auto is_before = [](const Run& one, const Run& other) { return one.offset < other.offset; };
    return count_ != 0 ? std::min_element(begin(), end(), is_before)->offset : 0;
}

void Runs::add(Run run) {
    Run* const last = count_ != 0 ? &runs_[count_ - 1] : nullptr;
    if (run.size == 0 || !is_whole_) {
        return;
    }
    if (last != nullptr && last->offset + last->size == run.offset) {
        last->size += run.size;
        return;
    }
    if (count_ == room_) {
        void* const larger = std::realloc(runs_.get(), (room_ = 2 * room_ + 4) * sizeof run);
        if (larger == nullptr) {
            is_whole_ = false;
            return;
        }
        static_cast<void>(runs_.release());
        runs_.reset(static_cast<Run*>(larger));
    }
    runs_[count_++] = run;
}

void Runs::add_copies(const Runs& inner, MPI_Aint start, MPI_Aint copies) {
    is_whole_ = is_whole_ && inner.is_whole_;
    if (const Run* only = inner.begin(); inner.count_ == 1 && only->size == inner.extent()) {
        return add({start + only->offset, only->size * copies});
    }
    for (MPI_Aint copy = 0; copy < copies && is_whole_; ++copy) {
        for (const Run& run : inner) {
            add({start + copy * inner.extent() + run.offset, run.size});
        }
    }
}

// Of an array: blocks of `block` slices are taken, from `first` on and `stride` apart.
struct Runs::Dimension {
    MPI_Aint size;
    MPI_Aint first;
    MPI_Aint block;
    MPI_Aint stride;
};

void Runs::add_slices(const Dimension* dimension, int left, MPI_Aint start, const Runs& inner) {
    const auto [size, first, block, stride] = *dimension;
    for (MPI_Aint slice = first; slice < size && block > 0; slice += stride) {
        const MPI_Aint taken = std::min(block, size - slice);
        if (left == 1) {
            add_copies(inner, (start * size + slice) * inner.extent(), taken);
        }
        for (MPI_Aint next = 0; next < taken && left > 1; ++next) {
            add_slices(dimension + 1, left - 1, start * size + slice + next, inner);
        }
    }
}

void Runs::add_array(const Contents& contents, const Runs& inner) {
    const bool is_distributed = contents.combiner == MPI_COMBINER_DARRAY;
    const MPI_Count* const numbers = contents.integers.get() + (is_distributed ? 2 : 0);
    const auto count = static_cast<int>(numbers[0]);
    const Array<Dimension> dimensions = array_of<Dimension>(count);
    if (!dimensions) {
        is_whole_ = false;
        return;
    }
    const auto of = [&](int list, int dimension) -> MPI_Aint {
        return numbers[1 + list * count + dimension];
    };
    MPI_Aint rank = is_distributed ? contents.integers[1] : 0;
    // The grid of processes is in row-major order, whatever that of the array.
    for (int dimension = count; dimension-- > 0;) {
        const MPI_Aint size = of(0, dimension);
        if (!is_distributed) {
            dimensions[dimension] = {size, of(2, dimension), of(1, dimension), size};
            continue;
        }
        const MPI_Aint processes = of(3, dimension);
        const MPI_Aint usual =
            of(1, dimension) == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
        const bool is_usual =
            of(2, dimension) == MPI_DISTRIBUTE_DFLT_DARG || of(1, dimension) == MPI_DISTRIBUTE_NONE;
        const MPI_Aint block = is_usual ? usual : of(2, dimension);
        dimensions[dimension] = {size, rank % processes * block, block, processes * block};
        rank /= processes;
    }
    if (of(is_distributed ? 4 : 3, 0) == MPI_ORDER_FORTRAN) {
        std::reverse(dimensions.get(), dimensions.get() + count);
    }
    add_slices(dimensions.get(), count, 0, inner);
}

void Runs::add_derived(const Contents& contents) {
    const MPI_Count* const numbers = contents.integers.get();
    const MPI_Aint* const addresses = contents.addresses.get();
    if (contents.combiner == MPI_COMBINER_STRUCT) {
        for (MPI_Count member = 0; member < numbers[0]; ++member) {
            add_copies(Runs(contents.types[member]), addresses[member], numbers[1 + member]);
        }
        return;
    }
    if (contents.type_count != 1) {
        is_whole_ = false;
        return;
    }
    const Runs inner(contents.types[0]);
    const auto add_blocks = [&](auto start_of, auto length_of) {
        for (MPI_Count block = 0; block < numbers[0]; ++block) {
            add_copies(inner, start_of(block), length_of(block));
        }
    };
    const auto same_length = [&](MPI_Count /*block*/) { return numbers[1]; };
    const auto own_length = [&](MPI_Count block) { return numbers[1 + block]; };
    const auto address = [&](MPI_Count block) { return addresses[block]; };
    switch (contents.combiner) {
        case MPI_COMBINER_DUP:
        case MPI_COMBINER_RESIZED:
            return add_copies(inner, 0, 1);
        case MPI_COMBINER_CONTIGUOUS:
            return add_copies(inner, 0, numbers[0]);
        case MPI_COMBINER_VECTOR:
            return add_blocks([&](MPI_Count block) { return inner.extent() * block * numbers[2]; },
                              same_length);
        case MPI_COMBINER_HVECTOR:
            return add_blocks([&](MPI_Count block) { return block * addresses[0]; }, same_length);
        case MPI_COMBINER_INDEXED:
            return add_blocks(
                [&](MPI_Count block) { return inner.extent() * numbers[1 + numbers[0] + block]; },
                own_length);
        case MPI_COMBINER_HINDEXED:
            return add_blocks(address, own_length);
        case MPI_COMBINER_INDEXED_BLOCK:
            return add_blocks([&](MPI_Count block) { return inner.extent() * numbers[2 + block]; },
                              same_length);
        case MPI_COMBINER_HINDEXED_BLOCK:
            return add_blocks(address, same_length);
        case MPI_COMBINER_SUBARRAY:
        case MPI_COMBINER_DARRAY:
            return add_array(contents, inner);
        default:
            is_whole_ = false;
    }
}

MPI_Datatype Runs::as_flat_type(MPI_Aint shift) const {
    constexpr MPI_Aint longest = 1 << 30;
    const std::size_t most = count_ + size() / longest;
    const Array<int> lengths = array_of<int>(most);
    const Array<MPI_Aint> starts = array_of<MPI_Aint>(most);
    if (!lengths || !starts || most > INT_MAX) {
        return MPI_DATATYPE_NULL;
    }
    int blocks = 0;
    for (const Run& run : *this) {
        for (MPI_Aint done = 0; done < run.size; done += longest, ++blocks) {
            lengths[blocks] = static_cast<int>(std::min(run.size - done, longest));
            starts[blocks] = run.offset + done - shift;
        }
    }
    MPI_Datatype type = MPI_DATATYPE_NULL;
    if (blocks == 0 || (blocks == 1 && starts[0] == 0 && lengths[0] == extent())) {
        REAL(Type_contiguous)(lengths[0], MPI_BYTE, &type);
    } else {
        MPI_Datatype listed = MPI_DATATYPE_NULL;
        REAL(Type_create_hindexed)(blocks, lengths.get(), starts.get(), MPI_BYTE, &listed);
        REAL(Type_create_resized)(listed, 0, extent(), &type);
        REAL(Type_free)(&listed);
    }
    REAL(Type_commit)(&type);
    return type;
}

}  // namespace shim
