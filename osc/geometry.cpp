// A displacement names the same byte for the origin and the target, whatever shape each rank's window has.
#include <list>

#include "epochs.hpp"

namespace harness {
namespace {

char byte_of(int writer, std::size_t index) {
    return static_cast<char>(1 + (writer * std::size_t{61} + index * 7) % 250);
}

enum class Target { next_rank, itself };

// Each rank puts `length` bytes at each of these offsets of its target, and gets them back. All else nearby
// must stay. `shape_of` gives any rank's shape.
void expect_bytes_to_land(Flavor flavor, const std::function<Shape(int)>& shape_of, std::size_t length,
                          const std::function<std::vector<std::size_t>(const Shape&)>& offsets_in,
                          Target target = Target::next_rank) {
    const int next = target == Target::itself ? world_rank() : world().next();
    const int previous = target == Target::itself ? world_rank() : world().previous();
    const Shape mine = shape_of(world_rank());
    const Shape theirs = shape_of(next);
    const RawWindow window(world(), flavor, mine);
    const auto near = [&](std::size_t offset) {
        return std::pair(offset - std::min<std::size_t>(offset, 48),
                         std::min(offset + length + 48, mine.bytes));
    };
    const auto data_for = [&](int writer, std::size_t offset) {
        std::string data(length, 0);
        for (std::size_t index = 0; index < length; ++index) {
            data[index] = byte_of(writer, offset + index);
        }
        return data;
    };

    std::map<std::size_t, char> expected;
    for (const std::size_t offset : offsets_in(mine)) {
        for (std::size_t byte = near(offset).first; byte < near(offset).second; ++byte) {
            window.base()[byte] = expected[byte] = 0;
        }
    }
    for (const std::size_t offset : offsets_in(mine)) {
        for (std::size_t index = 0; index < length; ++index) {
            expected[offset + index] = byte_of(previous, offset + index);
        }
    }
    const int count = static_cast<int>(length);
    with_lock_all(window, [&] {
        for (const std::size_t offset : offsets_in(theirs)) {
            const std::string sent = data_for(world_rank(), offset);
            std::string fetched(length, 0);
            const MPI_Aint place = window.displacement(next, offset, theirs.unit);
            CHECKED(MPI_Put(sent.data(), count, MPI_BYTE, next, place, count, MPI_BYTE, window));
            CHECKED(MPI_Win_flush(next, window));
            CHECKED(MPI_Get(fetched.data(), count, MPI_BYTE, next, place, count, MPI_BYTE, window));
            CHECKED(MPI_Win_flush(next, window));
            if (fetched != sent) {
                fail("wrong data", text("a get at byte ", offset, " did not find what was put there"),
                     {{"problem", "misplaced"}});
            }
        }
    });
    for (const auto& [byte, value] : expected) {
        if (window.base()[byte] != value) {
            fail("wrong data",
                 text("byte ", byte, " of a window of ", mine.bytes, " bytes, with unit ", mine.unit,
                      " and base ", mine.misalignment, " past a page, is wrong after a put of ", length),
                 {{"problem", "misplaced"}});
            break;
        }
    }
}

// The first and the last place that fit, and one between.
auto ends_and_middle(std::size_t length) {
    return [length](const Shape& shape) {
        const std::size_t last = shape.bytes < length ? 0 : (shape.bytes - length) / shape.unit;
        return shape.bytes < length ? std::vector<std::size_t>()
                                    : std::vector<std::size_t>{0, last / 2 * shape.unit, last * shape.unit};
    };
}

TOPIC(Geometry, all_flavors);

CASE_P(Geometry, SizesMayDifferAndBeZero, four_ranks()) {
    constexpr std::size_t sizes[] = {0, 1, 4097, 13, 0, 0, 65536, 4095};
    for (int shift = 0; shift < 8; ++shift) {
        expect_bytes_to_land(
            parameter(), [&](int rank) { return Shape{sizes[(rank + shift) % 8]}; }, 1, ends_and_middle(1));
    }
    expect_bytes_to_land(
        parameter(), [](int) { return Shape{0}; }, 1, ends_and_middle(1));
}

CASE_P(Geometry, TheTargetsUnitCounts, four_ranks()) {
    constexpr int units[] = {1, 8, 3, 1000};
    expect_bytes_to_land(
        parameter(),
        [&](int rank) {
            return Shape{12'000, units[rank]};
        },
        5, ends_and_middle(5));
}

CASE_P(Geometry, ItsOwnUnitCountsForARankItself, pair_of_ranks().taints()) {
    constexpr int units[] = {3, 24};
    expect_bytes_to_land(
        parameter(),
        [&](int rank) {
            return Shape{12'000, units[rank]};
        },
        5, ends_and_middle(5), Target::itself);
}

CASE_P(Geometry, AnyNumberOfBytesGoesToAnyAddress, pair_of_ranks()) {
    for (const std::size_t length : {1, 2, 3, 7, 9, 15, 17, 63, 255, 4099}) {
        expect_bytes_to_land(
            parameter(), [](int) { return Shape{40'000}; }, length,
            [](const Shape&) {
                return std::vector<std::size_t>{1, 8190, 16'387, 24'580};
            });
    }
}

CASE_P(Geometry, DisplacementsMayBeLarge, pair_of_ranks()) {
    for (const int unit : {1, 4096}) {
        expect_bytes_to_land(
            parameter(),
            [=](int) {
                return Shape{17 * mebibyte, unit};
            },
            9, ends_and_middle(9));
    }
}

CASE_P(Geometry, DisplacementsMayPassTwoAndFourGibibytes, pair_of_ranks().full()) {
    constexpr std::size_t gibibyte = 1024 * mebibyte;
    const Turn turn = require_memory(5 * gibibyte);
    const LongStep touching_every_page;
    const auto offsets = [](const Shape& shape) {
        return shape.bytes == 0 ? std::vector<std::size_t>()
                                : std::vector<std::size_t>{0, 2 * gibibyte - 8, 2 * gibibyte + 64,
                                                           4 * gibibyte - 8, 4 * gibibyte + 64};
    };
    for (const int unit : {1, 8}) {
        expect_bytes_to_land(
            parameter(),
            [=](int rank) {
                return Shape{rank == 1 ? 4 * gibibyte + 4096 : 0, unit};
            },
            16, offsets);
    }
}

CASE_P(Geometry, OneTransferMayPassTwoGibibytes, pair_of_ranks().full()) {
    constexpr int count = (1 << 29) + 1024;
    const Turn turn = require_memory(std::size_t{3} * count * sizeof(Cell));
    const LongStep touching_filling_and_copying;
    const Window window(world(), parameter(), world_rank() == 1 ? count : 0);
    Cells sent = pattern_of(0, world_rank() == 0 ? count : 0);
    window.fence();
    if (world_rank() == 0) {
        CHECKED(MPI_Put(sent.data(), count, MPI_INT, 1, window.at(1), count, MPI_INT, window));
    }
    window.fence();
    for (std::size_t cell = 0; world_rank() == 1 && cell < count; cell += 1021) {
        ASSERT_EQ(window.data()[cell], cell_of(0, 0, cell))
            << finding_mark << "cell " << cell << " of a put of 2 GiB is wrong";
    }
}

CASE_P(Geometry, HundredsOfWindowsStayApart, pair_of_ranks()) {
    constexpr int count = 200;
    const int other = world().next();
    std::list<Window> windows;
    while (windows.size() < count) {
        windows.emplace_back(world(), parameter(), 1);
    }
    int round = 0;
    for (const Window& window : windows) {
        const Cell sent = cell_of(world_rank(), ++round, 0);
        window.fence();
        CHECKED(MPI_Put(&sent, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window));
        window.fence(MPI_MODE_NOSUCCEED);
    }
    for (round = 1; round <= count; ++round, windows.pop_front()) {
        expect_cells(windows.front().local(), {cell_of(other, round, 0)}, "one of 200 windows");
    }
}

TOPIC(OwnMemory, one_of(Flavor::create, Flavor::dynamic));

CASE_P(OwnMemory, MayStartAtAnyAddress, pair_of_ranks()) {
    for (const std::size_t misalignment : {1, 4, 8, 12, 16, 4095}) {
        expect_bytes_to_land(
            parameter(),
            [=](int) {
                return Shape{200, 1, misalignment};
            },
            3, ends_and_middle(3));
    }
}

TOPIC(AllocatedMemory, one_of(Flavor::allocate, Flavor::shared));

// MPI 4.1 requires this, and programs have always assumed it, since malloc gives as much.
CASE_P(AllocatedMemory, IsAlignedForAnyType, pair_of_ranks()) {
    for (const std::size_t bytes : {64, 4096, 100'000}) {
        const RawWindow window(world(), parameter(), {bytes});
        if (const auto rest = reinterpret_cast<std::uintptr_t>(window.base()) % alignof(std::max_align_t);
            rest != 0) {
            hazard("crash",
                   text("the base of a window is ", rest, " modulo ", alignof(std::max_align_t),
                        ", so an aligned vector store would crash"),
                   {{"problem", "misaligned"}});
        }
    }
}

}  // namespace
}  // namespace harness
