#include "communicator.hpp"

#include <numeric>

#include "lifetime.hpp"

namespace harness {

Group::Group(MPI_Comm communicator, const std::vector<int>& ranks) {
    MPI_Group all = MPI_GROUP_NULL;
    CHECKED(MPI_Comm_group(communicator, &all));
    const int none = 0;
    CHECKED(
        MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.empty() ? &none : ranks.data(), &handle_));
    CHECKED(MPI_Group_free(&all));
}

Group::~Group() {
    if (handle_ != MPI_GROUP_EMPTY && mpi_is_running()) {
        CHECKED(MPI_Group_free(&handle_));
    }
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
    if (!is_null()) {
        CHECKED(MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN));
    }
}

Communicator::~Communicator() {
    if (!is_null() && handle_ != MPI_COMM_WORLD && mpi_is_running()) {
        CHECKED(MPI_Comm_free(&handle_));
    }
}

int Communicator::rank() const {
    int rank = 0;
    CHECKED(MPI_Comm_rank(handle_, &rank));
    return rank;
}

int Communicator::size() const {
    int size = 0;
    CHECKED(MPI_Comm_size(handle_, &size));
    return size;
}

int Communicator::world_rank_of(int rank) const {
    MPI_Group everyone = MPI_GROUP_NULL;
    CHECKED(MPI_Comm_group(MPI_COMM_WORLD, &everyone));
    const int first = 0;
    int translated = 0;
    CHECKED(MPI_Group_translate_ranks(Group(handle_, {rank}), 1, &first, everyone, &translated));
    CHECKED(MPI_Group_free(&everyone));
    return translated;
}

Communicator Communicator::split(int color, int key) const {
    MPI_Comm part = MPI_COMM_NULL;
    CHECKED(MPI_Comm_split(handle_, color, key, &part));
    return Communicator(part);
}

Communicator Communicator::duplicate() const {
    MPI_Comm copy = MPI_COMM_NULL;
    CHECKED(MPI_Comm_dup(handle_, &copy));
    return Communicator(copy);
}

void Communicator::barrier() const { CHECKED(MPI_Barrier(handle_)); }

bool Communicator::any(bool condition) const {
    int found = condition ? 1 : 0;
    CHECKED(MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_LOR, handle_));
    return found != 0;
}

std::vector<std::string> Communicator::gather_all(const std::string& mine) const {
    const int length = static_cast<int>(mine.size());
    std::vector<int> lengths(size());
    CHECKED(MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, handle_));
    std::vector<int> starts(size() + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string joined(starts.back(), '\0');
    CHECKED(MPI_Allgatherv(mine.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                           MPI_CHAR, handle_));
    std::vector<std::string> pieces;
    pieces.reserve(lengths.size());
    for (std::size_t rank = 0; rank < lengths.size(); ++rank) {
        pieces.push_back(joined.substr(starts[rank], lengths[rank]));
    }
    return pieces;
}

const Communicator& world() {
    static const Communicator everyone(MPI_COMM_WORLD);
    return everyone;
}

}  // namespace harness
