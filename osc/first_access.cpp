// Several threads may make the first accesses to a window at once.
//
// What a library sets up for a window's first access needs memory. So one thread is held at each allocation
// in its call, while another thread starts an access to its own rank, which may need no lock.
#include <atomic>
#include <chrono>
#include <thread>

#include "epochs.hpp"
#include "injector/allocation.hpp"
#include "injector/entry.hpp"

namespace harness {
namespace {

// A thread that joins may have to wait for a lock of the held one, so each hold needs a new one.
class Latecomers {
public:
    static constexpr int most = 8;

    Latecomers(std::function<void(int)> access, const Goal& held) : access_(std::move(access)), held_(held) {}

    void join_during(const Accesses& first) {
        current = this;
        auto* const before_allocations = INJECTOR(rmaguard_injector_before_allocations);
        before_allocations([] { current->let_one_join(); });
        first();
        before_allocations(nullptr);
        std::for_each(threads_.begin(), threads_.end(), std::mem_fn(&std::thread::join));
        held_.reach_if(!threads_.empty());
        for (auto number = static_cast<int>(threads_.size()); number < most; ++number) {
            access_(number);
        }
    }

private:
    void let_one_join() {
        const auto number = static_cast<int>(threads_.size());
        if (number == most) {
            return;
        }
        threads_.emplace_back([this, number] {
            ++started_;
            access_(number);
        });
        do {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        } while (started_ <= number);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }

    static inline Latecomers* current = nullptr;
    std::function<void(int)> access_;
    const Goal& held_;
    std::vector<std::thread> threads_;
    std::atomic<int> started_{0};
};

// Unlike the common epochs, these take no other lock first, and include the rank itself.
void lock_every_rank(const RawWindow& window, const Accesses& accesses) {
    window.fence(MPI_MODE_NOSUCCEED);
    CHECKED(MPI_Win_lock_all(0, window));
    accesses();
    CHECKED(MPI_Win_unlock_all(window));
    window.communicator().barrier();
    window.settle();
}

void start_with_every_rank(const RawWindow& window, const Accesses& accesses) {
    const Group both(window.communicator(), {0, 1});
    CHECKED(MPI_Win_post(both, 0, window));
    CHECKED(MPI_Win_start(both, 0, window));
    accesses();
    CHECKED(MPI_Win_complete(window));
    CHECKED(MPI_Win_wait(window));
}

TOPIC(FirstAccess,
      one_of(Epoch{"lock_all", true, lock_every_rank}, Epoch{"post_start", false, start_with_every_rank}));

CASE_P(FirstAccess, MayComeFromSeveralThreads, Needs().ranks(2).threads().fully_across("osc")) {
    require_threads();
    const Goal held = Goal::if_supported("this library needs no memory for a window's first access");
    Cells sent = pattern_of(world_rank(), Latecomers::most + 1);
    const Window window(world(), Flavor::create, sent.size());
    window.store(Cells(sent.size()));
    std::atomic<int> refused{0};
    const auto add = [&](int cell, int target) {
        const MPI_Aint place = window.at(target, cell);
        const int code = MPI_Accumulate(&sent[cell], 1, MPI_INT, target, place, 1, MPI_INT, MPI_SUM, window);
        refused += code != MPI_SUCCESS ? 1 : 0;
    };
    parameter().run(window, [&] {
        note("one thread is held in its first MPI_Accumulate", {{"condition", "first_access"}});
        const int other = world().next();
        const CallStep step("MPI_Accumulate");
        Latecomers latecomers([&](int cell) { add(cell, world_rank()); }, held);
        latecomers.join_during([&] { add(Latecomers::most, other); });
    });
    EXPECT_EQ(refused, 0) << finding_mark << "MPI_Accumulate failed in " << refused << " threads";
    sent.back() = pattern_of(world().previous(), sent.size()).back();
    expect_cells(window.local(), sent, "the window");
}

}  // namespace
}  // namespace harness
