#include "writing.hpp"

namespace harness {

void Interleaving::set_view(MPI_File file, int rank, int writers) const {
    MPI_Datatype turns = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_vector(rounds, block, block * writers, MPI_UINT64_T, &turns));
    CHECKED(MPI_Type_commit(&turns));
    const auto start = static_cast<MPI_Offset>(sizeof(FileWord)) * block * (rank < writers ? rank : 0);
    CHECKED(MPI_File_set_view(file, start, MPI_UINT64_T, rounds == 1 ? MPI_UINT64_T : turns, "native",
                              MPI_INFO_NULL));
    CHECKED(MPI_Type_free(&turns));
}

std::string Interleaving::difference_in_file(const char* path, int writers) const {
    return difference_in(path, words_per_rank() * writers, [&](std::uint64_t place) {
        const std::uint64_t turn = place / block;
        return word_of(static_cast<int>(turn % writers), turn / writers * block + place % block);
    });
}

void expect_no_difference(const Communicator& communicator, const std::function<std::string()>& difference) {
    communicator.barrier();
    if (const std::string found = communicator.rank() == 0 ? difference() : ""; !found.empty()) {
        fail("wrong data", found);
    }
}

}  // namespace harness
