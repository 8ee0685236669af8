#pragma once

#include "pattern.hpp"
#include "raw_window.hpp"
#include "segments.hpp"

namespace harness {

// A window of cells, between guard cells that lie inside the window. Freeing it checks the guards.
class Window : public RawWindow {
public:
    Window(const Communicator& communicator, Flavor flavor, std::size_t cells, MPI_Info info = MPI_INFO_NULL);
    ~Window();

    // The displacement of a cell at a target.
    MPI_Aint at(int target, std::size_t cell = 0) const;

    // Plain stores and loads on this rank's part. The case sees to the synchronization.
    Cell* data() const { return reinterpret_cast<Cell*>(base()) + guard_cells; }
    void fill(int writer, int round = 0) const { store(pattern_of(writer, cells_, round)); }
    void store(const Cells& first_cells) const;
    Cells local() const { return local(cells_); }
    Cells local(std::size_t first_cells) const { return {data(), data() + first_cells}; }

    static constexpr std::size_t guard_cells = 16;

private:
    std::size_t cells_;
};

// A window that knows which shared memory this rank mapped while it was made.
class ProbedWindow {
public:
    ProbedWindow(const Communicator& communicator, Flavor flavor, std::size_t cells)
        : before_(mapped_segments()),
          window_(communicator, flavor, cells),
          segments_(mapped_segments() - before_) {}

    const Window& operator*() const { return window_; }
    const Window* operator->() const { return &window_; }
    const Segments& segments() const { return segments_; }

private:
    Segments before_;
    Window window_;
    Segments segments_;
};

}  // namespace harness
