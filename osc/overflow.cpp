// The standard leaves a sum that overflows open. C wraps an unsigned one, and a program may count on that.
#include "epochs.hpp"

namespace harness {
namespace {

CASE(UnsignedSum, WrapsInEveryElement, Needs().ranks(2)) {
    constexpr int cells = 32;
    constexpr int bytes = cells * sizeof(Cell);
    const Window window(world(), Flavor::allocate, cells);
    const std::vector<std::uint8_t> operands(bytes, 200);
    auto* const sums = reinterpret_cast<std::uint8_t*>(window.data());
    std::fill_n(sums, bytes, 100);
    const int other = world().next();
    epoch_named("fence").run(window, [&] {
        CHECKED(MPI_Accumulate(operands.data(), bytes, MPI_UINT8_T, other, window.at(other), bytes,
                               MPI_UINT8_T, MPI_SUM, window));
    });
    if (std::count(sums, sums + bytes, 255) > 0) {
        hazard("wrong data", "MPI_SUM of 100 and 200 as MPI_UINT8_T saturates at 255, where C wraps to 44",
               {{"problem", "saturated"}});
    } else {
        EXPECT_EQ(std::count(sums, sums + bytes, 44), bytes)
            << finding_mark << "MPI_SUM of 100 and 200 as MPI_UINT8_T is not 44";
    }
}

}  // namespace
}  // namespace harness
