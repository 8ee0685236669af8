// With no communicator left for a window's own use, making one gives every rank an error, or a window that
// works. Once communicators are freed, windows can be made again.
#include "harness.hpp"

namespace harness {
namespace {

int make_window(Flavor flavor, MPI_Win* window) {
    static Cell memory[16];
    void* base = nullptr;
    switch (flavor) {
        case Flavor::create:
            return RETURNED(MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, world(), window));
        case Flavor::allocate:
            return RETURNED(MPI_Win_allocate(sizeof memory, 1, MPI_INFO_NULL, world(), &base, window));
        case Flavor::shared:
            return RETURNED(MPI_Win_allocate_shared(sizeof memory, 1, MPI_INFO_NULL, world(), &base, window));
        default:
            return RETURNED(MPI_Win_create_dynamic(MPI_INFO_NULL, world(), window));
    }
}

void expect_an_error_or_a_window(Flavor flavor) {
    MPI_Win window = MPI_WIN_NULL;
    const bool refused = make_window(flavor, &window) != MPI_SUCCESS;
    if (!refused && window == MPI_WIN_NULL) {
        fail("wrong data", "a call that made no window returned MPI_SUCCESS", {{"problem", "no_window"}});
        abandon_launch();
    }
    if (world().any(refused) && !refused) {
        fail("error", "only some ranks were told that the window could not be made",
             {{"problem", "only_some_told"}});
        abandon_launch();
    }
    if (!refused) {
        CHECKED(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
        CHECKED(MPI_Win_fence(0, window));
        CHECKED(MPI_Win_free(&window));
    }
}

void expect_a_put_to_arrive(const Window& window) {
    const int other = world().next();
    const Cell sent = cell_of(world_rank(), 1, 0);
    window.fence();
    CHECKED(MPI_Put(&sent, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window));
    window.fence(MPI_MODE_NOSUCCEED);
    expect_cells(window.local(), {cell_of(other, 1, 0)}, "a put after the communicators were freed");
}

void expect_an_error_after(std::size_t most_communicators, Flavor flavor) {
    std::vector<Communicator> hoard;
    MPI_Comm copy = MPI_COMM_NULL;
    while (hoard.size() < most_communicators && RETURNED(MPI_Comm_dup(MPI_COMM_SELF, &copy)) == MPI_SUCCESS) {
        hoard.emplace_back(copy);
    }
    if (world().any(hoard.size() == most_communicators)) {
        unsupported(text("this MPI has more than ", most_communicators, " communicators"));
    }
    if (hoard.size() < 100) {
        broken(text("MPI_Comm_dup failed after only ", hoard.size(), " communicators"));
    }
    note("no communicator is left", {{"condition", "no_communicator_left"}});
    expect_an_error_or_a_window(flavor);
    hoard.clear();
    expect_a_put_to_arrive(Window(world(), flavor, 1));
}

TOPIC(NoCommunicatorLeft, all_flavors);

CASE_P(NoCommunicatorLeft, OfTwoThousandGivesAnError, Needs().ranks(2).taints().one_node()) {
    expect_an_error_after(2100, parameter());
}

CASE_P(NoCommunicatorLeft, OfSixtyFiveThousandGivesAnError, Needs().ranks(2).own_job().full()) {
    start_mpi();
    expect_an_error_after(66'000, parameter());
}

}  // namespace
}  // namespace harness
