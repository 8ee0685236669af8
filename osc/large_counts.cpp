// The large-count forms of the calls take more elements than an int can count.
#include "harness.hpp"
#include "raw_window.hpp"

#if MPI_VERSION >= 4
namespace harness {
namespace {

struct LargeCall {
    const char* name;
    bool writes;
    bool fetches;
};

using LargeUse = std::tuple<Flavor, LargeCall>;

constexpr LargeCall large_put{"put", true, false};
constexpr LargeCall large_get{"get", false, true};
constexpr LargeCall large_accumulate{"accumulate", true, false};
constexpr LargeCall large_fetch{"get_accumulate", true, true};

// On a created window such an accumulate is a million round trips in one call, which would pass for a hang.
TOPIC(LargeCount,
      one_of(LargeUse{Flavor::allocate, large_put}, LargeUse{Flavor::allocate, large_get},
             LargeUse{Flavor::allocate, large_accumulate}, LargeUse{Flavor::allocate, large_fetch},
             LargeUse{Flavor::create, large_put}, LargeUse{Flavor::create, large_get}));

// Most pages of the buffers stay untouched, and marks at a few places stand for the data.
CASE_P(LargeCount, MovesEveryElement, Needs().ranks(2).full().taints()) {
    const auto [flavor, call] = parameter();
    constexpr MPI_Count count = (MPI_Count{1} << 31U) + 4096;
    constexpr MPI_Count marks[] = {0, count / 3, count / 2, count - 4097, count - 4096, count - 1};
    constexpr std::uint8_t held = 2;
    constexpr std::uint8_t sent = 3;
    const Turn turn = require_memory(3 * count);
    const LongStep touching_every_page;
    const RawWindow window(world(), flavor, {world_rank() == 1 ? std::size_t{count} : 0});
    using Bytes = std::unique_ptr<std::uint8_t[], void (*)(void*)>;
    const Bytes origin(static_cast<std::uint8_t*>(std::calloc(count, 1)), std::free);
    const Bytes result(static_cast<std::uint8_t*>(std::calloc(count, 1)), std::free);
    if (world().any(origin == nullptr || result == nullptr)) {
        unsupported("there is no memory for two buffers of 2 GiB");
    }
    auto* const own = world_rank() == 1 ? reinterpret_cast<std::uint8_t*>(window.base()) : origin.get();
    for (const MPI_Count mark : marks) {
        own[mark] = world_rank() == 1 ? held : sent;
    }

    const FactScope facts(Facts{{"call", call.name}});
    const bool reduces = std::string_view(call.name).find("accumulate") != std::string_view::npos;
    CHECKED(MPI_Win_fence(0, window));
#define ALL count, MPI_UINT8_T
    if (world_rank() == 0 && !reduces && call.writes) {
        CHECKED(MPI_Put_c(origin.get(), ALL, 1, 0, ALL, window));
    } else if (world_rank() == 0 && !reduces) {
        CHECKED(MPI_Get_c(result.get(), ALL, 1, 0, ALL, window));
    } else if (world_rank() == 0 && !call.fetches) {
        CHECKED(MPI_Accumulate_c(origin.get(), ALL, 1, 0, ALL, MPI_BXOR, window));
    } else if (world_rank() == 0) {
        CHECKED(MPI_Get_accumulate_c(origin.get(), ALL, result.get(), ALL, 1, 0, ALL, MPI_BXOR, window));
    }
#undef ALL
    CHECKED(MPI_Win_fence(0, window));

    const int in_window = reduces ? held ^ sent : call.writes ? sent : held;
    for (const MPI_Count mark : marks) {
        ASSERT_EQ(world_rank() == 1 ? own[mark] : result[mark], world_rank() == 1 ? in_window
                                                                : call.fetches    ? held
                                                                                  : 0)
            << finding_mark << "element " << mark << " of " << count << " is wrong after a " << call.name;
    }
}

}  // namespace
}  // namespace harness
#endif
