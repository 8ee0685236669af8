#include "window.hpp"

#include <algorithm>

#include "lifetime.hpp"

namespace harness {

// A whole number of 64-byte lines, so that a library that mishandles odd sizes fails only where that is
// tested.
Window::Window(const Communicator& communicator, Flavor flavor, std::size_t cells, MPI_Info info)
    : RawWindow(communicator, flavor,
                {((cells + guard_cells - 1) / guard_cells + 2) * guard_cells * sizeof(Cell), sizeof(Cell), 0,
                 info}),
      cells_(cells) {
    std::fill_n(data() - guard_cells, guard_cells, guard_cell);
    std::fill_n(data() + cells_, guard_cells, guard_cell);
}

Window::~Window() {
    if (!mpi_is_running()) {
        return;
    }
    for (const Cell* start : {data() - guard_cells, data() + cells_}) {
        if (std::count(start, start + guard_cells, guard_cell) != guard_cells) {
            fail("wrong data",
                 text("the guard bytes ", start < data() ? "before" : "after", " rank ", world_rank(),
                      "'s cells were overwritten"),
                 {{"problem", start < data() ? "wrote_before" : "wrote_after"}});
        }
    }
}

MPI_Aint Window::at(int target, std::size_t cell) const {
    return displacement(target, (guard_cells + cell) * sizeof(Cell), sizeof(Cell));
}

void Window::store(const Cells& first_cells) const {
    std::copy(first_cells.begin(), first_cells.end(), data());
}

}  // namespace harness
