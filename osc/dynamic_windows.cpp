// Memory may come and go while a dynamic window lives.
#include "epochs.hpp"

namespace harness {
namespace {

constexpr int region_cells = 32;

// Regions that lie pages apart, so that no library can merge them.
class Regions {
public:
    explicit Regions(int count) : memory_(count * spacing, guard_cell) {}

    Cell* region(int index) { return &memory_[index * spacing + spacing / 2]; }

    int attach(MPI_Win window, int index) {
        return RETURNED(MPI_Win_attach(window, region(index), region_cells * sizeof(Cell)));
    }
    void detach(MPI_Win window, int index) { CHECKED(MPI_Win_detach(window, region(index))); }

    // Both ranks have attached these. Each puts into the other's, and nothing else may change.
    void expect_puts_to_land(const RawWindow& window, const std::vector<int>& indices, int round) {
        const int other = world().next();
        MPI_Aint mine = 0;
        MPI_Aint theirs = 0;
        CHECKED(MPI_Get_address(memory_.data(), &mine));
        CHECKED(MPI_Sendrecv(&mine, 1, MPI_AINT, other, 0, &theirs, 1, MPI_AINT, other, 0, world(),
                             MPI_STATUS_IGNORE));
        Cells expected = memory_;
        const Cells sent = pattern_of(world_rank(), memory_.size(), round);
        const Cells arriving = pattern_of(other, memory_.size(), round);
        with_lock_all(window, [&] {
            for (const int index : indices) {
                const std::ptrdiff_t start = region(index) - memory_.data();
                CHECKED(MPI_Put(&sent[start], region_cells, MPI_INT, other, theirs + start * sizeof(Cell),
                                region_cells, MPI_INT, window));
                std::copy_n(&arriving[start], region_cells, &expected[start]);
            }
        });
        expect_cells(memory_, expected, text("puts into ", indices.size(), " attached regions"));
    }

private:
    static constexpr std::size_t spacing = 3000;
    Cells memory_;
};

CASE(DynamicWindow, FindsRegionsAsTheyComeAndGo, pair_of_ranks().taints()) {
    const RawWindow window(world(), Flavor::dynamic, {0});
    Regions regions(8);
    std::set<int> attached;
    int round = 0;
    // Each step attaches a region that is out, or detaches one that is in.
    for (const int index : {4, 1, 6, 0, 4, 7, 4, 1, 3, 0, 6, 7, 3, 4}) {
        if (attached.insert(index).second) {
            require_success("MPI_Win_attach", regions.attach(window, index));
        } else {
            attached.erase(index);
            regions.detach(window, index);
        }
        regions.expect_puts_to_land(window, {attached.begin(), attached.end()}, ++round);
    }
}

// No more than two regions are ever attached, and each new one lies below the one that stays.
CASE(DynamicWindow, FindsRoomAfterEachDetach, pair_of_ranks().taints()) {
    constexpr int last = 80;
    const RawWindow window(world(), Flavor::dynamic, {0});
    Regions regions(last + 1);
    require_success("MPI_Win_attach", regions.attach(window, last));
    for (int index = 0; index < last; ++index) {
        require_success("MPI_Win_attach", regions.attach(window, index));
        regions.detach(window, index);
    }
    regions.expect_puts_to_land(window, {last}, 1);
    regions.detach(window, last);
}

// The standard asks only that a target buffer fit "in attached memory", not in one region.
CASE(DynamicWindow, TakesATransferAcrossAdjacentRegions, Needs().ranks(2).taints()) {
    constexpr int cells = 4096;  // of each region, so that the two do not lie on the same pages
    const RawWindow window(world(), Flavor::dynamic, {0});
    const int other = world().next();
    Cells memory(std::size_t{2} * cells);
    const Cells sent = pattern_of(world_rank(), memory.size(), 1);
    MPI_Aint mine = 0;
    MPI_Aint theirs = 0;
    for (const int start : {0, cells}) {
        CHECKED(MPI_Win_attach(window, &memory[start], cells * sizeof(Cell)));
    }
    CHECKED(MPI_Get_address(memory.data(), &mine));
    CHECKED(MPI_Sendrecv(&mine, 1, MPI_AINT, other, 0, &theirs, 1, MPI_AINT, other, 0, world(),
                         MPI_STATUS_IGNORE));
    with_lock_all(window, [&] {
        CHECKED(MPI_Put(sent.data(), 2 * cells, MPI_INT, other, theirs, 2 * cells, MPI_INT, window));
    });
    expect_cells(memory, pattern_of(other, memory.size(), 1), "a put across two regions");

    world().barrier();
    const Cells ones(memory.size(), 1);
    Cells got(memory.size());
    Cells sums = sent;
    std::for_each(sums.begin(), sums.end(), [](Cell& cell) { ++cell; });
    with_lock_all(window, [&] {
        CHECKED(MPI_Accumulate(ones.data(), 2 * cells, MPI_INT, other, theirs, 2 * cells, MPI_INT, MPI_SUM,
                               window));
        CHECKED(MPI_Win_flush(other, window));
        CHECKED(MPI_Get(got.data(), 2 * cells, MPI_INT, other, theirs, 2 * cells, MPI_INT, window));
    });
    expect_cells(got, sums, "an accumulate and a get across two regions");
    for (const int start : {0, cells}) {
        CHECKED(MPI_Win_detach(window, &memory[start]));
    }
}

CASE(DynamicWindow, TakesARequest, pair_of_ranks().taints()) {
    const Window window(world(), Flavor::dynamic, 1);
    const int other = world().next();
    const Cell sent = cell_of(world_rank(), 1, 0);
    with_lock_all(window, [&] {
        MPI_Request request = MPI_REQUEST_NULL;
        CHECKED(MPI_Rput(&sent, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window, &request));
        CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
    });
    expect_cells(window.local(), {cell_of(other, 1, 0)}, "a put with a request");
}

// A library may refuse a region, with MPI_ERR_RMA_ATTACH. The window must go on working.
CASE(DynamicWindow, SurvivesMoreRegionsThanItCanHold, pair_of_ranks().taints()) {
    constexpr int most = 80;
    const RawWindow window(world(), Flavor::dynamic, {0});
    Regions regions(most);
    std::vector<int> attached;
    for (int index = 0; index < most; ++index) {
        const int code = regions.attach(window, index);
        if (world().any(code != MPI_SUCCESS)) {
            note(text("attach ", index + 1, " was refused"), {{"condition", "attach_refused"}});
            if (code == MPI_SUCCESS) {
                regions.detach(window, index);
            } else if (class_of(code) != MPI_ERR_RMA_ATTACH) {
                fail("error", "MPI_Win_attach was refused with ",
                     {{"in_call", "MPI_Win_attach"}, error_fact(code)}, error_text(code));
            }
            break;
        }
        attached.push_back(index);
    }
    ASSERT_GT(attached.size(), 1U) << finding_mark << "a dynamic window took fewer than two regions";
    regions.detach(window, attached.back());
    attached.pop_back();
    regions.expect_puts_to_land(window, attached, 1);
    for (const int index : attached) {
        regions.detach(window, index);
    }
}

}  // namespace
}  // namespace harness
