#include "window.hpp"

#include <algorithm>
#include <cstdlib>

#include "lifetime.hpp"

namespace harness {
namespace {

constexpr Cell guard = 0x1b1b1b1b;

}  // namespace

const char* name_of(Flavor flavor) {
    constexpr std::array names{"create", "allocate", "shared", "dynamic"};
    return names.at(static_cast<std::size_t>(flavor));
}

void require(Flavor flavor) {
    const char* unserved = std::getenv("RMAGUARD_UNSERVED_FLAVORS");
    if (unserved != nullptr && std::string(unserved).find(name_of(flavor)) != std::string::npos) {
        unsupported(text("this configuration has no component for a window of flavor ", name_of(flavor)));
    }
}

// Every osc component but sm names a new window "COMPONENT window CID".
std::string component_of(MPI_Win window) {
    if (!is_open_mpi()) {
        return "";
    }
    char name[MPI_MAX_OBJECT_NAME] = {};
    int length = 0;
    CHECKED(MPI_Win_get_name(window, name, &length));
    const std::string words = name;
    return words.empty() ? "sm" : words.substr(0, words.find(' '));
}

Window::Window(const Communicator& communicator, Flavor flavor, std::size_t cells)
    : flavor_(flavor), cells_(cells) {
    require(flavor);
    const Segments before = mapped_segments();
    expose(communicator);
    segments_ = mapped_segments() - before;
    if (const std::string component = component_of(handle_); !component.empty()) {
        record("note", "osc=" + component);
    }
    std::fill_n(base_, guard_cells, guard);
    std::fill_n(data() + cells_, guard_cells, guard);
}

void Window::expose(const Communicator& communicator) {
    const std::size_t all_cells = cells_ + 2 * guard_cells;
    const auto bytes = static_cast<MPI_Aint>(all_cells * sizeof(Cell));
    if (flavor_ == Flavor::create || flavor_ == Flavor::dynamic) {
        own_memory_.resize(all_cells);
        base_ = own_memory_.data();
    }
    switch (flavor_) {
        case Flavor::create:
            CHECKED(MPI_Win_create(base_, bytes, sizeof(Cell), MPI_INFO_NULL, communicator, &handle_));
            break;
        case Flavor::allocate:
            CHECKED(MPI_Win_allocate(bytes, sizeof(Cell), MPI_INFO_NULL, communicator, &base_, &handle_));
            break;
        case Flavor::shared:
            CHECKED(
                MPI_Win_allocate_shared(bytes, sizeof(Cell), MPI_INFO_NULL, communicator, &base_, &handle_));
            break;
        case Flavor::dynamic:
            CHECKED(MPI_Win_create_dynamic(MPI_INFO_NULL, communicator, &handle_));
            break;
    }
    CHECKED(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN));
    if (flavor_ == Flavor::dynamic) {
        CHECKED(MPI_Win_attach(handle_, base_, bytes));
        MPI_Aint mine = 0;
        CHECKED(MPI_Get_address(base_, &mine));
        addresses_.resize(communicator.size());
        CHECKED(MPI_Allgather(&mine, 1, MPI_AINT, addresses_.data(), 1, MPI_AINT, communicator));
    }
}

Window::~Window() {
    if (!mpi_is_running()) {
        return;
    }
    check_guards();
    if (flavor_ == Flavor::dynamic) {
        CHECKED(MPI_Win_detach(handle_, base_));
    }
    CHECKED(MPI_Win_free(&handle_));
}

void Window::check_guards() const {
    const auto is_guard = [](Cell cell) { return cell == guard; };
    if (!std::all_of(base_, data(), is_guard)) {
        fail("wrong data", text("the guard bytes before rank ", world_rank(), "'s cells were overwritten"));
    }
    if (!std::all_of(data() + cells_, data() + cells_ + guard_cells, is_guard)) {
        fail("wrong data", text("the guard bytes after rank ", world_rank(), "'s cells were overwritten"));
    }
}

MPI_Aint Window::at(int target, std::size_t cell) const {
    const auto index = static_cast<MPI_Aint>(guard_cells + cell);
    return flavor_ == Flavor::dynamic ? addresses_.at(target) + index * MPI_Aint{sizeof(Cell)} : index;
}

void Window::fill(int writer, int round) const {
    const Cells cells = pattern_of(writer, cells_, round);
    std::copy(cells.begin(), cells.end(), data());
}

void Window::fence(int assertion) const { CHECKED(MPI_Win_fence(assertion, handle_)); }

}  // namespace harness
