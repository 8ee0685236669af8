// MPI's objects for a program's records.
#pragma once

#include <mpi.h>

#include <cstdlib>
#include <memory>
#include <optional>

#include "program.hpp"

namespace explore {

// Elements, with guards on both sides.
class Buffer {
public:
    static constexpr int guards = 4;

    // If `on_page` is not 0, that cell starts a page.
    Buffer(const Window& window, int cells, int skipped = 0, int on_page = 0);

    char* at(int cell) { return bytes_.get() + start_ + static_cast<std::ptrdiff_t>(cell) * type_.extent; }
    Value load(int cell) { return type_.load(at(cell)); }
    void store(int cell, Value value) { type_.store(at(cell), value); }
    int cells() const { return cells_; }

private:
    const ElementType& type_;
    int cells_;
    std::ptrdiff_t start_;
    std::unique_ptr<char, void (*)(void*)> bytes_;
};

// A window with its communicator and its memory, filled with its first values. Both ends are collective.
class LiveWindow {
public:
    LiveWindow(const Program& program, int number);
    LiveWindow(const LiveWindow&) = delete;
    LiveWindow& operator=(const LiveWindow&) = delete;
    ~LiveWindow();

    // A rank that is in none of its communicators has no window, and may ask nothing else.
    bool is_member() const { return !members_.empty(); }
    operator MPI_Win() const { return handle_; }
    MPI_Comm communicator() const { return communicator_; }
    int rank_of(int world_rank) const;
    MPI_Aint displacement_of(int world_rank, int cell) const;

    // The cells from -guards() on may be read.
    int cells() const { return cells_; }
    Value load(int cell) const { return type_.load(address_of(cell)); }
    int guards() const { return shape_.brings_memory() ? Buffer::guards : 0; }

    // Collective. The next world rank of the window, if there is one, and what lies behind this rank's cells.
    std::optional<std::pair<int, Value>> peek() const;

    // Whether MPI_Win_shared_query gives for MPI_PROC_NULL what it gives for the first part with memory.
    bool answers_for_null() const;

private:
    char* address_of(int cell) const {
        return base_ + static_cast<std::ptrdiff_t>(shape_.lead + cell) * type_.extent;
    }

    void create(int rank);
    std::vector<std::pair<char*, MPI_Aint>> regions() const;

    const Window& shape_;
    const int cells_;
    const ElementType& type_ = shape_.element();
    std::vector<int> members_;
    Buffer own_memory_;
    char* base_;
    MPI_Comm communicator_ = MPI_COMM_WORLD;
    MPI_Win handle_ = MPI_WIN_NULL;
    std::vector<MPI_Aint> addresses_;
};

}  // namespace explore
