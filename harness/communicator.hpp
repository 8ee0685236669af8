#pragma once

#include <mpi.h>

#include <string>
#include <utility>
#include <vector>

#include "outcomes.hpp"

namespace harness {

class Group : Uncopied {
public:
    // These ranks of `communicator`, in this order.
    Group(MPI_Comm communicator, const std::vector<int>& ranks);
    ~Group();

    operator MPI_Group() const { return handle_; }

private:
    MPI_Group handle_ = MPI_GROUP_NULL;
};

class Communicator {
public:
    // Takes over `handle`, which may be MPI_COMM_NULL. Errors on it return.
    explicit Communicator(MPI_Comm handle);
    Communicator(Communicator&& other) noexcept : handle_(std::exchange(other.handle_, MPI_COMM_NULL)) {}
    Communicator& operator=(Communicator&&) = delete;
    ~Communicator();

    operator MPI_Comm() const { return handle_; }
    bool is_null() const { return handle_ == MPI_COMM_NULL; }

    int rank() const;
    int size() const;
    // The neighbours in a ring.
    int next() const { return (rank() + 1) % size(); }
    int previous() const { return (rank() + size() - 1) % size(); }
    int world_rank_of(int rank) const;

    Communicator split(int color, int key = 0) const;
    Communicator split_into_groups_of(int count) const { return split(rank() / count); }
    Communicator duplicate() const;

    void barrier() const;
    bool any(bool condition) const;
    std::vector<std::string> gather_all(const std::string& mine) const;

private:
    MPI_Comm handle_;
};

const Communicator& world();

}  // namespace harness
