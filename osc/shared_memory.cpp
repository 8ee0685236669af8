// The ranks of a shared window reach each other's parts with plain loads and stores.
#include "epochs.hpp"

namespace harness {
namespace {

struct Part {
    MPI_Aint bytes = -1;
    int unit = -1;
    char* base = nullptr;
};

Part part_of(int rank, MPI_Win window) {
    Part part;
    CHECKED(MPI_Win_shared_query(window, rank, &part.bytes, &part.unit, &part.base));
    return part;
}

// Each rank stores into its next neighbour's part, and finds its own part written.
void expect_stores_to_be_shared(const RawWindow& window, const std::function<std::size_t(int)>& cells_of) {
    const Communicator& ring = window.communicator();
    const Cells sent = pattern_of(ring.rank(), cells_of(ring.next()), 1);
    CHECKED(MPI_Win_lock_all(MPI_MODE_NOCHECK, window));
    std::copy(sent.begin(), sent.end(), reinterpret_cast<Cell*>(part_of(ring.next(), window).base));
    CHECKED(MPI_Win_sync(window));
    ring.barrier();
    CHECKED(MPI_Win_sync(window));
    const auto* mine = reinterpret_cast<const Cell*>(window.base());
    expect_cells({mine, mine + cells_of(ring.rank())}, pattern_of(ring.previous(), cells_of(ring.rank()), 1),
                 "a store through MPI_Win_shared_query", {{"problem", "not_shared"}});
    CHECKED(MPI_Win_unlock_all(window));
}

struct Contiguity {
    const char* name;
    const char* noncontiguous;
};

std::size_t cells_of(int rank) { return std::array<std::size_t, 4>{0, 3, 0, 1500}.at(rank); }
int unit_of(int rank) { return 1 + 3 * rank; }

RawWindow uneven_window(const Contiguity& contiguity) {
    const Info info("alloc_shared_noncontig", contiguity.noncontiguous);
    return {world(), Flavor::shared, {cells_of(world_rank()) * sizeof(Cell), unit_of(world_rank()), 0, info}};
}

TOPIC(SharedWindow, one_of(Contiguity{"contiguous", "false"}, Contiguity{"noncontiguous", "true"}));

CASE_P(SharedWindow, SharesLoadsAndStores, four_ranks()) {
    expect_stores_to_be_shared(uneven_window(parameter()), cells_of);
}

CASE_P(SharedWindow, DescribesEachRanksPart, Needs().ranks(4).across("osc").fully_across("shmem")) {
    const RawWindow window = uneven_window(parameter());
    for (const int rank : {0, 1, 2, 3, int{MPI_PROC_NULL}}) {
        const int owner = rank == MPI_PROC_NULL ? 1 : rank;  // the lowest rank whose part is not empty
        const FactScope facts(rank == MPI_PROC_NULL ? Facts{{"shape", "null_target"}} : Facts());
        const Part part = part_of(rank, window);
        const auto bytes = static_cast<MPI_Aint>(cells_of(owner) * sizeof(Cell));
        const std::string what =
            text("MPI_Win_shared_query of rank ", rank == MPI_PROC_NULL ? "MPI_PROC_NULL" : text(rank));
        if (part.bytes > bytes && part.bytes % 4096 == 0 && bytes > 0) {
            hazard("wrong data", text(what, " rounds ", bytes, " bytes up to ", part.bytes),
                   {{"problem", "rounded_up"}});
        } else {
            EXPECT_EQ(part.bytes, bytes)
                << finding_mark << what << " gives " << part.bytes << " bytes, not " << bytes;
        }
        if (bytes != 0 && part.unit != unit_of(owner)) {
            fail("wrong data", text(what, " gives the unit ", part.unit), {{"problem", "wrong_unit"}});
        }
        EXPECT_TRUE(bytes == 0 ||
                    part.base == (owner == world_rank() ? window.base() : part_of(owner, window).base))
            << finding_mark << what << " gives another base";
    }
}

CASE(ContiguousWindow, HasNoGapsBetweenRanks, four_ranks()) {
    const RawWindow window(world(), Flavor::shared, {5 + std::size_t{4093} * world_rank()});
    for (int rank = 1; rank < 4; ++rank) {
        EXPECT_EQ(part_of(rank, window).base - part_of(rank - 1, window).base, 5 + 4093 * (rank - 1))
            << finding_mark << "the part of rank " << rank << " does not follow that of the rank before it";
    }
}

// Programs compute the window's start from their own base, and a rank with no memory should have one too.
CASE(ContiguousWindow, GivesARankOfSizeZeroItsPlace, pair_of_ranks()) {
    const RawWindow window(world(), Flavor::shared, {world_rank() == 0 ? 64U : 0U});
    if (world_rank() == 1 && window.base() != part_of(0, window).base + 64) {
        hazard("crash",
               text("a rank of size zero gets ", window.base() == nullptr ? "NULL" : "an unrelated address",
                    " for its base"),
               {{"problem", "wrong_base"}});
    }
}

PROGRAM(job_that_shares_with_its_children) {
    start_mpi();
    const bool is_parent = !was_spawned();
    MPI_Comm others = join_family("job_that_shares_with_its_children");
    {
        MPI_Comm handle = MPI_COMM_NULL;
        CHECKED(MPI_Intercomm_merge(others, is_parent ? 0 : 1, &handle));
        const Communicator family(handle);
        // The library itself says which of them can share memory.
        CHECKED(MPI_Comm_split_type(family, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle));
        const Communicator node(handle);
        note(text(node.size(), " of ", family.size(), " processes can share memory"));
        expect_stores_to_be_shared(RawWindow(node, Flavor::shared, {100 * sizeof(Cell)}),
                                   [](int) { return 100; });
    }
    CHECKED(MPI_Comm_disconnect(&others));
    finish_mpi();
}

CASE(SpawnedProcesses, ShareAWindowWithTheirParents, Needs().ranks(2).stage()) {
    expect_success(Job(job_that_shares_with_its_children).run());
    await_all_processes();
}

}  // namespace
}  // namespace harness
