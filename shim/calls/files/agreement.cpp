#include "agreement.hpp"

#include <algorithm>
#include <climits>
#include <ctime>

#include "core/wrap.hpp"

namespace shim {
namespace {

constexpr std::int64_t unpaced_writes = 16;
constexpr std::int64_t longest_stride = 256;
constexpr std::int64_t nanoseconds_apart = 1'000'000;

std::int64_t nanoseconds_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
}

// After how many more writes this rank wants to agree again.
int wanted_stride(const Pace& pace) {
    const std::int64_t elapsed = std::max<std::int64_t>(nanoseconds_now() - pace.agreed_at, 1);
    const std::int64_t fitting = (pace.writes - pace.agreed_after) * nanoseconds_apart / elapsed;
    return static_cast<int>(
        pace.writes < unpaced_writes ? 1 : std::clamp<std::int64_t>(fitting, 1, longest_stride));
}

}  // namespace

Loss agreed_loss(WatchedFile& file) {
    Loss loss = loss_of(file);
    if (file.communicator == MPI_COMM_NULL) {
        return loss;
    }
    int least[] = {INT_MAX, wanted_stride(file.pace)};
    auto& [first_loser, stride] = least;
    if (loss.error != 0) {
        REAL(Comm_rank)(file.communicator, &first_loser);
    }
    REAL(Allreduce)(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, file.communicator);
    if (first_loser != INT_MAX) {
        REAL(Bcast)(&loss, sizeof loss, MPI_BYTE, first_loser, file.communicator);
        stride = 1;
    }
    file.pace = {file.pace.writes, file.pace.writes, stride, nanoseconds_now()};
    return loss;
}

bool is_time_to_agree(WatchedFile& file) {
    return ++file.pace.writes >= file.pace.agreed_after + file.pace.stride;
}

}  // namespace shim
