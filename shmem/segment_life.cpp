// The life of the segments behind windows and transports: each is distinct, closed to other users, and gone
// when its job is. After every launch the runner looks for what was left.
#include <sys/stat.h>

#include "harness.hpp"

namespace harness {
namespace {

constexpr std::size_t cells = 4096;

CASE(SegmentLife, EachWindowHasItsOwnSegment, Needs().ranks(4).across("shmem")) {
    const ProbedWindow first(world(), Flavor::shared, cells);
    const ProbedWindow second(world(), Flavor::shared, cells);
    first->fill(world_rank(), 1);
    second->fill(world_rank(), 2);
    world().barrier();

    EXPECT_FALSE(first.segments().empty()) << finding_mark << "a shared window mapped no segment";
    EXPECT_FALSE(second.segments().empty()) << finding_mark << "a second window mapped no segment of its own";
    expect_pattern(first->local(), world_rank(), 1);
    expect_pattern(second->local(), world_rank(), 2);
}

CASE(SegmentLife, FreeingAWindowUnmapsItsSegment, Needs().ranks(4).across("shmem")) {
    // A library may map something for good at any moment, but not with every window.
    constexpr std::size_t windows = 4;
    std::vector<std::string> kept;
    for (std::size_t made = 0; made < windows; ++made) {
        const Segments segments = ProbedWindow(world(), Flavor::shared, cells).segments();
        EXPECT_FALSE(segments.empty()) << finding_mark << "a shared window mapped no segment";
        const Segments still_mapped = segments - (segments - mapped_segments());
        if (!still_mapped.empty()) {
            kept.push_back(still_mapped.begin()->path);
        }
    }
    if (kept.size() == windows) {
        fail("leak", text("rank ", world_rank(), " still maps ", kept.back(), " after MPI_Win_free"));
    }
}

// With a umask of 0, the mode that the library asks for is the mode that the segment gets.
CASE(SegmentLife, SegmentsArePrivateToTheirUser, Needs().ranks(2).own_job().across("shmem")) {
    umask(0);
    start_mpi();
    const Window window(world(), Flavor::shared, cells);

    const std::vector<Creation> creations = created_segments();
    if (!world().any(!creations.empty())) {
        unsupported("this MPI keeps no segment in /dev/shm or System V");
    }
    for (const Creation& creation : creations) {
        if ((creation.mode & 077U) != 0) {
            hazard(
                "leak",
                text("other users may open ", creation.path == "sysv" ? "a System V segment" : creation.path,
                     ", whose mode is 0", std::oct, creation.mode),
                {{"path", creation.path}, {"mode", text('0', std::oct, creation.mode)}});
        }
    }
}

CASE(SegmentLife, SegmentsAreGoneAfterExit, Needs().ranks(4).own_job().across("shmem")) {
    start_mpi();
    Segments segments;
    for (const Flavor flavor : {Flavor::allocate, Flavor::shared}) {
        const ProbedWindow window(world(), flavor, cells);
        segments.insert(window.segments().begin(), window.segments().end());
    }
    finish_mpi();

    EXPECT_FALSE(segments.empty()) << finding_mark << "a shared window mapped no segment";
}

}  // namespace
}  // namespace harness
