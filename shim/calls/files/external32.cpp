#include "files/external32.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

namespace shim {
namespace {

// The libraries' own conversion is right for an array of a named type that keeps its size, except for the
// reals of MPICH 3.
void convert(const Run& run, char* native, char* external, bool is_outward) {
    const MPI_Aint count = run.size / size_of(run.element);
    if (run.element == MPI_DOUBLE || run.element == MPI_FLOAT || run.element == MPI_DOUBLE_PRECISION ||
        run.element == MPI_REAL) {
        char* const to = is_outward ? external : native;
        std::memcpy(to, is_outward ? native : external, run.size);
        for (MPI_Aint width = run.size / std::max<MPI_Aint>(count, 1), done = 0;
             done < run.size && __BYTE_ORDER == __LITTLE_ENDIAN; done += width) {
            std::reverse(to + done, to + done + width);
        }
        return;
    }
    if (MPI_Aint position = 0; external_size_of(run.element) == size_of(run.element)) {
        if (is_outward) {
            REAL(Pack_external)
            ("external32", native, static_cast<int>(count), run.element, external, run.size, &position);
        } else {
            REAL(Unpack_external)
            ("external32", external, run.size, &position, native, static_cast<int>(count), run.element);
        }
        return;
    }
    for (MPI_Aint index = 0; index < count; ++index, native += sizeof(long), external += 4) {
        long value = 0;
        std::uint32_t stored = 0;
        if (is_outward) {
            std::memcpy(&value, native, sizeof value);
            stored = htobe32(static_cast<std::uint32_t>(value));
            std::memcpy(external, &stored, sizeof stored);
        } else {
            std::memcpy(&stored, external, sizeof stored);
            value = run.element == MPI_LONG ? long{static_cast<std::int32_t>(be32toh(stored))}
                                            : long{be32toh(stored)};
            std::memcpy(native, &value, sizeof value);
        }
    }
}

}  // namespace

// Visits the runs, cut to the elements that are whole within `done` external bytes. Gives their native size.
template <typename Visit>
MPI_Count Converted::for_each_run(MPI_Count done, Visit visit) const {
    const bool is_uniform = signature_.end() - signature_.begin() == 1;
    MPI_Aint native = 0;
    MPI_Aint external = 0;
    for (int copy = 0; copy < (is_uniform ? 1 : count_); ++copy) {
        for (Run run : signature_) {
            const MPI_Aint width = size_of(run.element);
            const MPI_Aint stored = external_size_of(run.element);
            const MPI_Aint elements = run.size / width * (is_uniform ? count_ : 1);
            const MPI_Aint whole = std::min<MPI_Aint>(elements, (done - external) / stored);
            run.size = whole * width;
            visit(run, native, external);
            native += run.size;
            external += whole * stored;
            if (whole < elements) {
                return native;
            }
        }
    }
    return native;
}

Converted::Converted(void* buffer, MPI_Count count, MPI_Datatype type)
    : buffer_(buffer),
      count_(static_cast<int>(count)),
      type_(copy_of(type)),
      signature_(type, Measure::signature) {
    if (!signature_ || count * size_of(type) > INT_MAX) {
        return;
    }
    packed_size_ = static_cast<int>(count * size_of(type));
    for (const Run& run : signature_) {
        size_ += static_cast<int>(count * run.size / size_of(run.element) * external_size_of(run.element));
    }
    packed_ = array_of<char>(packed_size_);
    bytes_ = packed_ ? array_of<char>(size_) : nullptr;
}

Converted::Converted(Converted&& other) noexcept
    : buffer_(other.buffer_),
      count_(other.count_),
      type_(std::exchange(other.type_, MPI_DATATYPE_NULL)),
      signature_(std::move(other.signature_)),
      packed_(std::move(other.packed_)),
      packed_size_(other.packed_size_),
      bytes_(std::move(other.bytes_)),
      size_(other.size_) {}

Converted::~Converted() { release_type(type_); }

void Converted::fill() {
    int position = 0;
    REAL(Pack)(buffer_, count_, type_, packed_.get(), packed_size_, &position, MPI_COMM_SELF);
    for_each_run(size_, [&](const Run& run, MPI_Aint native, MPI_Aint external) {
        convert(run, packed_.get() + native, bytes_.get() + external, true);
    });
}

void Converted::unload(MPI_Count done) {
    // MPI_Unpack fills the whole buffer, so what was not read is put back as it was.
    if (int position = 0; done < size_) {
        REAL(Pack)(buffer_, count_, type_, packed_.get(), packed_size_, &position, MPI_COMM_SELF);
    }
    for_each_run(done, [&](const Run& run, MPI_Aint native, MPI_Aint external) {
        convert(run, packed_.get() + native, bytes_.get() + external, false);
    });
    int position = 0;
    REAL(Unpack)(packed_.get(), packed_size_, &position, buffer_, count_, type_, MPI_COMM_SELF);
}

MPI_Count Converted::native_bytes_in(MPI_Count done) const {
    return for_each_run(done, [](const Run& /*run*/, MPI_Aint /*native*/, MPI_Aint /*external*/) {});
}

}  // namespace shim
