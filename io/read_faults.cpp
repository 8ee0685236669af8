// When the storage fails a read, each rank has its data or is told that it has not, and no rank hangs.
#include "files/every_way.hpp"
#include "injector/entry.hpp"
#include "injector/storage.hpp"
#include "steps.hpp"
#include "writing.hpp"

namespace harness::files {
namespace {

void read_from_failing_storage(const Way& how) {
    constexpr Interleaving layout{"", 16, 4};
    const std::vector<FileWord> written = words_of(world_rank(), layout.words_per_rank());
    expect_library_to_complain();
    const ScratchPath path(world());
    {
        const File file(world(), path.c_str());
        layout.set_view(file, world_rank(), world_size());
        require_success("the write", collective_write.write(file, 0, written));
    }
    world().barrier();
    File file(world(), path.c_str());
    const Step step = reads(how, {});
    if (step.is_collective()) {
        layout.set_view(file, world_rank(), world_size());
    }
    note("the storage of rank 0 fails each read", {{"fault", "read"}});
    // Across hosts, another rank may do the reading for all.
    const char* const missed = "rank 0 did not read the file";
    const Goal fired =
        step.is_collective() && is_spread() ? Goal::if_supported(missed) : Goal::required(missed);
    if (world_rank() == 0) {
        INJECTOR(rmaguard_injector_fail_storage)(path.c_str(), "read", EIO);
    }
    std::vector<FileWord> found(step.is_collective() ? written.size() : layout.block);
    const MPI_Offset offset = step.is_collective() ? 0 : MPI_Offset{8} * layout.block * world_rank();
    MPI_Status status;
    const auto count = static_cast<int>(found.size());
    bool was_told =
        carry_out(step, {{file}, offset, {found.data()}, count, {MPI_UINT64_T}, {&status}}).code !=
        MPI_SUCCESS;
    fired.reach_if(world_rank() == 0 && INJECTOR(rmaguard_injector_storage_faults)() > 0);
    INJECTOR(rmaguard_injector_fail_storage)(nullptr, nullptr, 0);
    was_told = file.close() != MPI_SUCCESS || was_told;
    if (!was_told && !std::equal(found.begin(), found.end(), written.begin())) {
        fail("wrong data",
             text("every call succeeded on rank ", world_rank(), ", which did not get its data"),
             {{"problem", "lost_read"}});
    }
}

TOPIC(ReadFaults, one_of(alone, together));

CASE_P(ReadFaults, AreReported, on_files()) { read_from_failing_storage(parameter()); }

TOPIC(AsynchronousReadFaults, one_of(way(Pointer::explicit_offset, Manner::nonblocking),
                                     way(Pointer::explicit_offset, Manner::split)));

// A request that has failed can stay with the library, and make it refuse the syncs of later cases.
CASE_P(AsynchronousReadFaults, AreReported, Needs().ranks(4).across("io").own_job().full()) {
    start_mpi();
    read_from_failing_storage(parameter());
}

}  // namespace
}  // namespace harness::files
