// Writes to different bytes do not disturb each other, whichever ranks gather them and however slow the
// storage is. A rank sees its own writes at once, and in atomic mode a write is seen whole or not at all.
#include <unistd.h>

#include "injector/entry.hpp"
#include "injector/storage.hpp"
#include "steps.hpp"

namespace harness::files {
namespace {

struct Gathering {
    std::string name;
    Ranks group;
    std::vector<Hint> hints;
};

Program on_slow_storage(Offset size, std::vector<Step> steps, int rounds) {
    Program program = on_file_of(size, {steps.front()});
    for (int round = 0; round < rounds; ++round) {
        program.steps.insert(program.steps.end(), steps.begin() + 1, steps.end());
    }
    program.is_slow = true;
    return program;
}

// Each round has new data. The storage is slow enough that all but a few would lose an update.
constexpr int rounds = 8;

void expect_records_to_be_whole(const Gathering& gathering) {
    Program records = on_slow_storage(4000, {view(all({})), writes(together, in_a_row(150, 25))}, rounds);
    Program columns =
        on_file_of(4000, {interleaved_view(5, 44), writes(together, each([](int rank) {
                                                              return Part{rank, rank == 1 ? 0 : 70};
                                                          })),
                          reads(together, all({3, 90}))});
    for (Program* program : {&records, &columns}) {
        program->group = gathering.group;
        program->hints = gathering.hints;
        expect_to_follow_the_model(*program);
    }
}

TOPIC(Aggregators,
      one_of(Gathering{"reversed", Ranks::reversed, {}}, Gathering{"cartesian", Ranks::cartesian, {}},
             Gathering{"all_aggregate", Ranks::world, {Hint::all_aggregate, Hint::always_gather}}));

CASE_P(Aggregators, KeepToTheirOwnBytes, on_files()) { expect_records_to_be_whole(parameter()); }

// Some mounts of NFS and Lustre have none. ROMIO ends the job there, and says why.
CASE(WithoutLocks, AggregatorsKeepToTheirOwnBytes, Needs().ranks(4)) {
    const ScratchPath path(world());
    if (back_end_of(File(world(), path.c_str())) != "ompio") {
        unsupported("this back end refuses to sieve without locks");
    }
    const Goal refused = Goal::if_supported("this back end takes no lock for these writes");
    note("the storage refuses every lock", {{"fault", "lock"}});
    INJECTOR(rmaguard_injector_refuse_locks)(true);
    expect_records_to_be_whole({"", Ranks::cartesian, {}});
    refused.reach_if(INJECTOR(rmaguard_injector_refuse_locks)(false) > 0);
}

std::vector<Gathering> every_pair_of_hints() {
    std::vector<Gathering> gatherings;
    for (std::size_t group = 0; group < ranks_names.size(); ++group) {
        for (std::size_t first = 0; first < hint_names.size(); ++first) {
            for (std::size_t second = 0; second < first; ++second) {
                gatherings.push_back({ranks_names[group] + '_' + hint_names[second] + '_' + hint_names[first],
                                      static_cast<Ranks>(group),
                                      {static_cast<Hint>(second), static_cast<Hint>(first)}});
            }
        }
    }
    return gatherings;
}

TOPIC(HintedAggregators, every_pair_of_hints());

CASE_P(HintedAggregators, KeepToTheirOwnBytes, on_files().full()) { expect_records_to_be_whole(parameter()); }

// The odd ranks write the two ends of a stretch, and the even ones its middle.
void write_ends_and_middles(const Way& how) {
    const Step views = view(each([](int rank) {
        return rank % 2 == 0 ? Part{Offset{200} * rank + 4}
                             : Part{Offset{200} * (rank - 1), 0, {{Combiner::vector, 2, 1, 50}}};
    }));
    const Step ends_and_middles = writes(how, each([](int rank) { return Part{0, rank % 2 == 0 ? 50 : 2}; }));
    expect_to_follow_the_model(on_slow_storage(1000, {views, ends_and_middles}, rounds));
}

CASE(MixedViews, LoseNoIndependentWrite, on_files()) { write_ends_and_middles(alone); }

CASE(MixedViews, LoseNoNonblockingWrite, on_files().full()) {
    write_ends_and_middles(way(Pointer::explicit_offset, Manner::nonblocking));
}

// The last rank has opened the file by itself, and writes its column just when another has read the table to
// sieve. The standard promises nothing for writes through two opens at once, although no byte is written
// twice.
CASE(TwoOpens, LoseNoWriteToASieve, Needs().ranks(4).across("io").one_node()) {
    constexpr int rows = 100;
    const int last = world_size() - 1;
    const ScratchPath path(world());
    if (world_rank() == 0) {
        store_words(path.c_str(), 0, std::vector<FileWord>(std::size_t{rows} * world_size()));
    }
    if (world_rank() == last) {
        board::post("writer", text(getpid()));
    }
    world().barrier();
    const std::vector<FileWord> words = words_of(world_rank(), rows);
    const Communicator group = world().split(world_rank() == last ? 1 : 0);
    File file(group, path.c_str());
    if (world_rank() == last) {
        await("a sieve", [] { return board::read("sieved").has_value(); });
        // Whichever aggregator has read first, its part has one of these.
        for (int row = 0; row < rows; ++row) {
            const MPI_Offset place = MPI_Offset{8} * (row * world_size() + last);
            CHECKED(MPI_File_write_at(file, place, &words[row], 1, MPI_UINT64_T, MPI_STATUS_IGNORE));
        }
        board::post("written");
    } else {
        const Datatype column(*element_named("uint64_t"), {{Combiner::resized, {{0}, {world_size()}}}});
        CHECKED(MPI_File_set_view(file, MPI_Offset{8} * world_rank(), MPI_UINT64_T, column, "native",
                                  MPI_INFO_NULL));
        INJECTOR(rmaguard_injector_pace_storage)(path.c_str(), false, false);
        INJECTOR(rmaguard_injector_after_next_read)
        ([] {
            board::post("sieved");
            await_unless_idle({std::stoi(board::await("writer"))},
                              [] { return board::read("written").has_value(); });
        });
        CHECKED(MPI_File_write_all(file, words.data(), rows, MPI_UINT64_T, MPI_STATUS_IGNORE));
        INJECTOR(rmaguard_injector_after_next_read)(nullptr);
        group.barrier();
        board::post("sieved");
    }
    require_success("MPI_File_close", file.close());
    world().barrier();
    const std::vector<FileWord> stored = stored_words(path.c_str(), 0, std::size_t{rows} * world_size());
    int undone = 0;
    for (int row = 0; row < rows && world_rank() == last; ++row) {
        undone += stored[row * world_size() + last] != words[row] ? 1 : 0;
    }
    if (undone > 0) {
        hazard("wrong data", "a write with gaps has undone a write through another open of the file",
               {{"problem", "undone"}});
    }
}

CASE(OwnWrites, AreSeenAtOnceAfterACollectiveWrite, on_files()) {
    const Parts parts = in_a_row(10);
    expect_to_follow_the_model(
        on_slow_storage(400, {view(all({})), writes(together, parts), at_once(reads(alone, parts))}, rounds));
}

// As for a header that all ranks read, while one reads on.
CASE(OverlappingReads, GiveEachRankItsWholeRange, on_files()) {
    const Parts parts = each([](int rank) { return rank == 0 ? Part{0, 50} : Part{rank, 4}; });
    expect_to_follow_the_model(on_file_of(400, {view(all({})), reads(together, parts)}));
}

TOPIC(AtomicMode, one_of(alone, together));

// The odd ranks write every other integer, and the even ones every sixth, from further back. So of two ranks
// each is the last to come to some integer.
CASE_P(AtomicMode, KeepsOverlappingWritesWhole, on_files()) {
    const Step views = view(each([](int rank) {
        return Part{rank % 2 == 0 ? 0 : 24, 0, {{Combiner::resized, 0, rank % 2 == 0 ? 5 : 1}}};
    }));
    const Parts parts = each([](int rank) { return Part{0, rank % 2 == 0 ? 4 : 7}; });
    Program program = on_slow_storage(400, {views, writes(parameter(), parts)}, rounds);
    program.steps.insert(program.steps.begin(), sets(Act::set_atomicity, 1));
    expect_to_follow_the_model(program);
}

// Rank 1's buffer has gaps, so it writes piece by piece. On slow storage, the last of the others comes
// between two of those pieces in most rounds.
CASE(AtomicWithoutGathering, KeepsOverlappingWritesWhole, Needs().ranks(4).across("io")) {
    const Parts parts = each([](int rank) {
        return Part{0, 6, rank == 1 ? Layout{{Combiner::resized, 0, 1}} : Layout{}};
    });
    Program program =
        on_slow_storage(400, {sets(Act::set_atomicity, 1), writes(together, parts)}, 5 * rounds);
    program.hints = {Hint::no_sieving, Hint::never_gather};
    expect_to_follow_the_model(program);
}

CASE(AtomicRequests, KeepOverlappingWritesWhole, Needs().ranks(4).full()) {
    const Step same_bytes =
        writes(way(Pointer::explicit_offset, Manner::nonblocking_collective), all({0, 16}));
    Program program = on_file_of(0, std::vector<Step>(50, same_bytes));
    program.steps.insert(program.steps.begin(), sets(Act::set_atomicity, 1));
    program.hints = {Hint::all_aggregate};
    expect_to_follow_the_model(program);
}

}  // namespace
}  // namespace harness::files
