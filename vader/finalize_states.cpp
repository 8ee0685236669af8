// MPI_Finalize ends cleanly whatever a valid program has left for it to do.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "harness.hpp"

namespace harness {
namespace {

const Needs own_job = Needs().ranks(2).own_job();

// The timer that makes ranks yield would cut a plain usleep short, and stretch a sleep_for to seconds.
void be_late() {
    using Clock = std::chrono::steady_clock;
    for (const auto end = Clock::now() + std::chrono::milliseconds(300); Clock::now() < end;) {
        usleep(1000);
    }
}

CASE(Finalize, WaitsForALateRank, own_job) {
    start_mpi();
    use_windows();
    if (world_rank() == 0) {
        board::post("early-rank-finalizes");
    } else {
        board::await("early-rank-finalizes");
        be_late();
    }
    finish_mpi();
}

// Nothing goes the other way, so the receiver has no reason of its own to wait for the sender.
CASE(Finalize, WaitsForALateSender, Needs().ranks(2).own_job().any_hosts()) {
    start_mpi();
    Cell message = world_rank();
    if (world_rank() == 0) {
        CHECKED(MPI_Recv(&message, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        EXPECT_EQ(message, 1);
        board::post("receiver-finalizes");
    } else {
        CHECKED(MPI_Send(&message, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
        board::await("receiver-finalizes");
        be_late();
    }
    finish_mpi();
}

// The standard asks a program to complete its communication, but not to free its objects.
CASE(Finalize, CopesWithWindowsStillAlive, own_job) {
    start_mpi();
    const Window shared(world(), Flavor::shared, 64);
    const Window allocated(world(), Flavor::allocate, 64);
    finish_mpi();
}

// MPI_Finalize must deliver a buffered message.
CASE(Finalize, CopesWithACommunicatorAndAMessageStillAlive, own_job) {
    start_mpi();
    const Communicator copy = world().duplicate();
    constexpr int count = 100'000;
    std::vector<char> buffer(count * sizeof(Cell) + MPI_BSEND_OVERHEAD);
    Cells message = world_rank() == 0 ? pattern_of(0, count) : Cells(count);
    if (world_rank() == 0) {
        CHECKED(MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size())));
        CHECKED(MPI_Bsend(message.data(), count, MPI_INT, 1, 0, copy));
        board::post("sender-finalizes");
    } else {
        board::await("sender-finalizes");
        CHECKED(MPI_Recv(message.data(), count, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE));
        expect_pattern(message, 0);
    }
    finish_mpi();
}

// One child runs the exit handlers while the job goes on. The other outlives MPI_Finalize.
CASE(Finalize, IsNotDisturbedByForkedChildren, own_job) {
    start_mpi();
    int lifeline[2];
    ASSERT_EQ(pipe(lifeline), 0);
    const pid_t exiting = fork();
    if (exiting == 0) {
        std::exit(0);
    }
    waitpid(exiting, nullptr, 0);
    const pid_t surviving = fork();
    if (char byte = 0; surviving == 0) {
        close(lifeline[1]);
        _exit(static_cast<int>(read(lifeline[0], &byte, 1)));
    }
    use_windows();
    finish_mpi();
    close(lifeline[1]);
    waitpid(surviving, nullptr, 0);
}

PROGRAM(spawning_job) {
    start_mpi();
    MPI_Comm others = join_family("spawning_job");
    use_windows();
    CHECKED(MPI_Barrier(others));
    CHECKED(MPI_Comm_disconnect(&others));
    finish_mpi();
}

CASE(Finalize, EndsASpawnedJobAndItsParent, Needs().ranks(2).stage()) {
    expect_success(Job(spawning_job).run());
    await_all_processes();
}

CASE(Finalize, EndsASingleton, Needs().ranks(1).stage()) {
    const Sandbox sandbox;
    expect_success(Job(ordinary_job).without_launcher().run());
    sandbox.expect_no_segments();
    sandbox.expect_no_temporary_files();
}

}  // namespace
}  // namespace harness
