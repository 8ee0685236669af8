// Threads of one rank send to the same peer at once.
#include <thread>

#include "harness.hpp"

namespace harness {
namespace {

CASE(ThreadedTraffic, DeliversEveryMessage, Needs().ranks(2).threads().one_node().full()) {
    const int other = world().next();
    const auto exchange = [&](int tag) {
        int wrong = 0;
        for (int round = 0; round < 200'000; ++round) {
            int received = -1;
            CHECKED(MPI_Sendrecv(&round, 1, MPI_INT, other, tag, &received, 1, MPI_INT, other, tag, world(),
                                 MPI_STATUS_IGNORE));
            wrong += received != round ? 1 : 0;
        }
        EXPECT_EQ(wrong, 0) << finding_mark << "a thread has received other numbers than were sent to it";
    };
    std::thread helpers[] = {std::thread(exchange, 1), std::thread(exchange, 2)};
    exchange(0);
    for (std::thread& helper : helpers) {
        helper.join();
    }
}

}  // namespace
}  // namespace harness
