#pragma once

#include "cells.hpp"

namespace explore {

// A window with its communicator and its memory, filled with its first values. Both ends are collective.
class LiveWindow : public Spelled<MPI_Win>, harness::Uncopied {
public:
    LiveWindow(const Program& program, int number, int rank);
    ~LiveWindow();

    // A rank that is in none of its communicators has no window, and may ask nothing else.
    bool is_member() const { return !members_.empty(); }
    const Cells& cells() const { return cells_; }
    void barrier() const { CALL(MPI_Barrier, communicator_); }
    Spelled<int> rank_of(int world_rank) const;
    Spelled<MPI_Aint> displacement_of(int world_rank, int cell) const;

    // Collective. What is wrong with it before its first epoch, or nothing.
    std::string fault() const;

private:
    void create();
    std::vector<std::pair<int, int>> regions() const;  // each as its first cell and its end
    bool is_followed_by_the_next_part() const;
    bool answers_for_null() const;

    const Program& program_;
    const int number_;
    const int rank_;
    const Window& shape_ = program_.windows[number_];
    const int count_ = shape_.cells_of(rank_);
    const std::vector<int> members_ = members_of(shape_.division, program_.ranks, rank_);
    std::optional<Buffer> own_memory_;
    Cells cells_{shape_.element(), {}, shape_.lead};
    Spelled<MPI_Comm> communicator_ = SPELLED(MPI_COMM_WORLD);
    Spelled<std::vector<MPI_Aint>> addresses_{std::vector<MPI_Aint>(members_.size())};
};

}  // namespace explore
