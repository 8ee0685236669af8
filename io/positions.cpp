// Seeks lead where the standard says, and a file's size changes with nothing else.
#include "steps.hpp"

namespace harness::files {
namespace {

struct Seeker {
    const char* name;
    Pointer pointer;
};

struct Sight {
    const char* name;
    Offset lead;
    Part view;
};

TOPIC(Seeks, combined(one_of(Seeker{"individual", Pointer::individual}, Seeker{"shared", Pointer::shared}),
                      one_of(Sight{"small_file", 0, {}}, Sight{"large_file", 7 << 20, {}},
                             Sight{"after_a_header", 0, {24}}, Sight{"strided", 0, {8, 0, strided.layout}},
                             Sight{"view_after_the_end", 0, {600}})));

CASE_P(Seeks, LeadToTheRightPlace, on_pointers()) {
    const auto& [seeker, sight] = parameter();
    const Way how = way(seeker.pointer, Manner::independent);
    const Parts only_the_first = each([](int rank) { return Part{0, rank == 0 ? 3 : 0}; });
    Program program =
        on_file_of(400, {view(all(sight.view)), seeks(seeker.pointer, Whence::from_start, all({7})),
                         seeks(seeker.pointer, Whence::from_here, all({-2})),
                         seeks(seeker.pointer, Whence::from_end, all({60})),
                         seeks(seeker.pointer, Whence::from_end, all({0}))});
    program.lead = sight.lead;
    if (seeker.pointer == Pointer::individual) {
        program.steps.push_back(writes(how, only_the_first));
    }
    expect_to_follow_the_model(program);
}

CASE(PointerAtTheEndOfATile, LeadsToTheNextTile, on_files().full()) {
    const Step views = view(each([](int rank) {
        return Part{Offset{100} * rank, 0, {{Combiner::subarray, 1, 3, 2}}};
    }));
    Program program =
        on_file_of(400, {views, writes(way(Pointer::individual, Manner::independent), all({0, 3})),
                         reads(way(Pointer::individual, Manner::collective), all({0, 2}))});
    program.hints = {Hint::no_sieving, Hint::always_gather};
    expect_to_follow_the_model(program);
}

CASE(AppendMode, PutsBothPointersAtTheEnd, on_pointers()) {
    Program program = on_file_of(400, {writes(way(Pointer::shared, Manner::collective), all({0, 3})),
                                       reads(way(Pointer::individual, Manner::independent), all({0, 5}))});
    program.appends = true;
    expect_to_follow_the_model(program);
}

CASE(FileSize, IsCutAndExtendedWithoutMovingThePointer, on_files()) {
    expect_to_follow_the_model(on_file_of(
        400,
        {view(all({})), seeks(Pointer::individual, Whence::from_start, all({80})), sets(Act::set_size, 100),
         sets(Act::set_size, 300), writes(alone, in_a_row(4, 90)), sets(Act::set_size, 0)}));
}

CASE(SmallPreallocation, ChangesNothing, on_files()) {
    expect_to_follow_the_model(
        on_file_of(400, {view(all({8, 0, strided.layout})), sets(Act::preallocate, 200)}));
}

CASE(Preallocation, GivesTheSizeAndKeepsWhatTheFileHolds, Needs().ranks(1).across("io")) {
    expect_to_follow_the_model(on_file_of(400, {sets(Act::preallocate, 1000), sets(Act::preallocate, 1000)}));
}

// ompio works through the file 32 MiB at a time.
PROGRAM(job_that_preallocates_with_its_children) {
    constexpr std::uint64_t first = 33 * mebibyte / sizeof(FileWord);
    start_mpi();
    const bool is_parent = !was_spawned();
    MPI_Comm others = join_family("job_that_preallocates_with_its_children");
    {
        MPI_Comm handle = MPI_COMM_NULL;
        CHECKED(MPI_Intercomm_merge(others, is_parent ? 0 : 1, &handle));
        const Communicator family(handle);
        const ScratchPath path(family);
        const FactScope facts(Facts{{"call", "preallocate"}});
        const std::vector<FileWord> words = words_of(0, 16);
        if (family.rank() == 0) {
            store_words(path.c_str(), first, words);
        }
        family.barrier();
        CHECKED(MPI_File_preallocate(File(family, path.c_str()), (first + words.size()) * sizeof(FileWord)));
        if (family.rank() == 0 && stored_words(path.c_str(), first, words.size()) != words) {
            fail("wrong data", "MPI_File_preallocate has overwritten the file", {{"problem", "file_bytes"}});
        }
    }
    CHECKED(MPI_Comm_disconnect(&others));
    finish_mpi();
}

CASE(PreallocationAcrossJobs, KeepsWhatTheFileHolds, Needs().ranks(2).stage()) {
    expect_success(Job(job_that_preallocates_with_its_children).run());
    await_all_processes();
}

// Where it goes wrong, it can leave a broadcast on the program's communicator that no rank has taken.
CASE(PreallocationOfSeveral, IgnoresTheirViewsAndPointers, on_files().own_job().full()) {
    start_mpi();
    expect_to_follow_the_model(on_file_of(
        400, {view(all({8, 0, strided.layout})), seeks(Pointer::individual, Whence::from_start, all({7})),
              sets(Act::preallocate, 1000), sets(Act::preallocate, 1000)}));
}

}  // namespace
}  // namespace harness::files
