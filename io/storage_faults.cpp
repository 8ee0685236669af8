// When the storage fails under one rank, either all the data is in the file, or some call returns an error.
// No rank hangs.
#include "injector/entry.hpp"
#include "injector/storage.hpp"
#include "writing.hpp"

namespace harness {
namespace {

struct StorageFault {
    const char* name;
    const char* step;
    int error;
};

struct FailingRank {
    const char* name;
    int rank;  // Both back ends make the first rank an aggregator.
};

constexpr Interleaving in_one_piece{"", 2048, 1};
constexpr Interleaving in_four_pieces{"", 512, 4};
constexpr Interleaving in_rounds{"write_ENOSPC_in_rounds", 65536, 18};

using FaultyWrite = std::tuple<StorageFault, WriteCall, FailingRank>;

void write_over_failing_storage(const FaultyWrite& parameters, const Interleaving& layout) {
    const auto& fault = std::get<StorageFault>(parameters);
    const auto& call = std::get<WriteCall>(parameters);
    const auto& failing = std::get<FailingRank>(parameters);
    expect_library_to_complain();
    const ScratchPath path(world());
    File file(world(), path.c_str());
    layout.set_view(file, world_rank(), world_size());
    note(text("the storage of rank ", failing.rank, " fails: ", fault.name), {{"fault", fault.step}});
    // In a collective write, another rank may well do this one's work.
    const std::string missed = text("rank ", failing.rank, " made no call on the file that was to fail");
    const bool is_anothers = call.is_collective && (failing.rank != 0 || is_spread());
    // Open MPI's ROMIO queues no request, but does its work at once.
    const bool may_miss = is_anothers || std::string_view(fault.step) == "queue";
    const Goal fired = may_miss ? Goal::if_supported(missed) : Goal::required(missed);
    if (world_rank() == failing.rank) {
        INJECTOR(rmaguard_injector_fail_storage)(path.c_str(), fault.step, fault.error);
    }

    // The failing rank goes first, so that the other meets any lock that it leaves.
    const bool waits = !call.is_collective && world_rank() != failing.rank;
    if (waits) {
        world().barrier();
    }
    bool was_told = call.write(file, 0, words_of(world_rank(), layout.words_per_rank())) != MPI_SUCCESS;
    if (!call.is_collective && !waits) {
        world().barrier();
    }
    // As a careful program does, it goes on to the collective calls whatever the write has said.
    was_told = RETURNED(MPI_File_sync(file)) != MPI_SUCCESS || was_told;
    was_told = file.close() != MPI_SUCCESS || was_told;
    fired.reach_if(world_rank() == failing.rank && INJECTOR(rmaguard_injector_storage_faults)() > 0);
    INJECTOR(rmaguard_injector_fail_storage)(nullptr, nullptr, 0);

    if (!world().any(was_told)) {
        const FactScope facts(Facts{{"problem", "lost_write"}});
        expect_no_difference(world(), [&] {
            const std::string found = layout.difference_in_file(path.c_str(), world_size());
            return found.empty()
                       ? ""
                       : text("every call succeeded after a fault at ", fault.step, ", yet ", found);
        });
    }
}

const auto either_rank = one_of(FailingRank{"on_aggregator", 0}, FailingRank{"on_other", 1});
const auto blocking_writes = one_of(independent_write, collective_write);
constexpr StorageFault no_space{"write_ENOSPC", "write", ENOSPC};

TOPIC(StorageFaults,
      combined(one_of(no_space, StorageFault{"short_write", "short", 0},
                      StorageFault{"sync_EDQUOT", "sync", EDQUOT}, StorageFault{"close_EIO", "close", EIO}),
               blocking_writes, either_rank));

CASE_P(StorageFaults, AreReportedOrOvercome, Needs().ranks(2).across("io").sampled_by("on_aggregator")) {
    write_over_failing_storage(parameter(), in_four_pieces);
}

// With two ranks ompio gathers nothing. In 36 MiB its aggregator takes rounds, and writes by requests.
TOPIC(GatheredStorageFaults, one_of(Interleaving{"write_ENOSPC_at_once", 512, 4}, in_rounds));

CASE_P(GatheredStorageFaults, AreReportedOrOvercome,
       Needs().ranks(4).across("io").fully_across("fcoll").full()) {
    const LongStep hundreds_of_rounds(8);
    write_over_failing_storage({no_space, collective_write, {"on_aggregator", 0}}, parameter());
}

TOPIC(OnePieceStorageFaults, one_of(StorageFault{"short_write", "short", 0}));

CASE_P(OnePieceStorageFaults, AreReportedOrOvercome, Needs().ranks(2).across("io").full()) {
    write_over_failing_storage({parameter(), independent_write, {"on_aggregator", 0}}, in_one_piece);
}

TOPIC(AsynchronousStorageFaults, combined(one_of(no_space), one_of(split_collective_write, nonblocking_write),
                                          one_of(FailingRank{"on_aggregator", 0})));

CASE_P(AsynchronousStorageFaults, AreReportedOrOvercome, Needs().ranks(2).across("io")) {
    write_over_failing_storage(parameter(), in_one_piece);
}

// ROMIO completes a request in another function for this call than for MPI_Wait.
CASE(AsynchronousStorageFaultsInWaitall, AreReportedOrOvercome, Needs().ranks(2).across("io").full()) {
    const auto write = [](MPI_File file, MPI_Offset place, const std::vector<FileWord>& words) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        const auto count = static_cast<int>(words.size());
        const int code =
            RETURNED(MPI_File_iwrite_at(file, place, words.data(), count, MPI_UINT64_T, &request));
        return code != MPI_SUCCESS ? code : RETURNED(MPI_Waitall(1, &request, &status));
    };
    write_over_failing_storage({no_space, {"nonblocking", false, write}, {"on_aggregator", 0}}, in_one_piece);
}

TOPIC(RefusedRequests, combined(one_of(StorageFault{"queue_EAGAIN", "queue", EAGAIN}),
                                one_of(nonblocking_write), one_of(FailingRank{"on_aggregator", 0})));

// glibc refuses a request if it cannot start a thread, as at the limit of a job's processes.
CASE_P(RefusedRequests, AreReportedOrOvercome, Needs().ranks(2).across("io").full()) {
    write_over_failing_storage(parameter(), in_one_piece);
}

CASE(GatheredRefusedRequests, AreReportedOrOvercome, Needs().ranks(4).across("io").full()) {
    write_over_failing_storage({{"queue_EAGAIN", "queue", EAGAIN}, collective_write, {"on_aggregator", 0}},
                               in_rounds);
}

#define FAULT(step, error) (StorageFault{#step "_" #error, #step, error})

TOPIC(OtherStorageFaults,
      combined(one_of(FAULT(write, EIO), FAULT(write, EDQUOT), FAULT(write, EOPNOTSUPP), FAULT(sync, EIO),
                      FAULT(sync, ENOSPC), FAULT(sync, EOPNOTSUPP), FAULT(close, ENOSPC),
                      FAULT(close, EDQUOT), FAULT(close, EOPNOTSUPP)),
               blocking_writes, either_rank));

CASE_P(OtherStorageFaults, AreReportedOrOvercome, Needs().ranks(2).across("io").full()) {
    write_over_failing_storage(parameter(), in_four_pieces);
}

}  // namespace
}  // namespace harness
