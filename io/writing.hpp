// The ways to write a rank's words, and where in the file they must end up.
#pragma once

#include "files/every_way.hpp"
#include "harness.hpp"

namespace harness {

struct WriteCall {
    const char* name;
    bool is_collective;
    int (*write)(MPI_File file, MPI_Offset place, const std::vector<FileWord>& words);
};

template <files::Manner manner>
WriteCall write_call_of() {
    const auto write = [](MPI_File file, MPI_Offset place, const std::vector<FileWord>& words) {
        MPI_Status status;
        MPI_Status* const wanted = manner == files::Manner::split ? &status : MPI_STATUS_IGNORE;
        const files::Step step{files::Act::write, {}, files::Pointer::explicit_offset, manner};
        void* const buffer = const_cast<FileWord*>(words.data());
        return carry_out(step,
                         {{file}, place, {buffer}, static_cast<int>(words.size()), {MPI_UINT64_T}, {wanted}})
            .code;
    };
    return {name_in(files::manner_names, manner).c_str(), manner >= files::Manner::collective, write};
}

inline const WriteCall independent_write = write_call_of<files::Manner::independent>();
inline const WriteCall collective_write = write_call_of<files::Manner::collective>();
inline const WriteCall split_collective_write = write_call_of<files::Manner::split>();
inline const WriteCall nonblocking_write = write_call_of<files::Manner::nonblocking>();
inline const WriteCall nonblocking_collective_write = write_call_of<files::Manner::nonblocking_collective>();

// The ranks take turns through the file, each with `block` words at a time, for `rounds` rounds.
struct Interleaving {
    const char* name;
    int block;
    int rounds;

    std::size_t words_per_rank() const { return static_cast<std::size_t>(block) * rounds; }

    // Shows this rank only its own words, if it is one of the first `writers`.
    void set_view(MPI_File file, int rank, int writers) const;

    std::string difference_in_file(const char* path, int writers) const;
};

// On the first rank, after all have closed the file.
void expect_no_difference(const Communicator& communicator, const std::function<std::string()>& difference);

}  // namespace harness
