#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "communicator.hpp"
#include "pattern.hpp"
#include "segments.hpp"

namespace harness {

enum class Flavor { create, allocate, shared, dynamic };

inline constexpr std::array all_flavors{Flavor::create, Flavor::allocate, Flavor::shared, Flavor::dynamic};

const char* name_of(Flavor flavor);

// Ends the case as unsupported if the configuration has no component for this flavor.
void require(Flavor flavor);

// The osc component that serves a window: "rdma", "sm", ...; empty if the library has no such components.
std::string component_of(MPI_Win window);

// A window of cells between guard bytes. Freeing it checks the guards. Errors on it return.
class Window {
public:
    Window(const Communicator& communicator, Flavor flavor, std::size_t cells);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    operator MPI_Win() const { return handle_; }

    // The displacement of a cell at a target.
    MPI_Aint at(int target, std::size_t cell = 0) const;

    // Plain stores and loads on this rank's part. The case sees to the synchronization.
    Cell* data() const { return base_ + guard_cells; }
    void fill(int writer, int round = 0) const;
    Cells local() const { return {data(), data() + cells_}; }

    void fence(int assertion = 0) const;

    // The shared memory that this rank mapped while it made the window.
    const Segments& segments() const { return segments_; }

private:
    static constexpr std::size_t guard_cells = 16;

    void expose(const Communicator& communicator);
    void check_guards() const;

    Flavor flavor_;
    std::size_t cells_;
    Cells own_memory_;
    Cell* base_ = nullptr;
    MPI_Win handle_ = MPI_WIN_NULL;
    std::vector<MPI_Aint> addresses_;
    Segments segments_;
};

}  // namespace harness
