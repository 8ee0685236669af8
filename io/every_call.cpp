// Every read and write moves the bytes that the model says, counts them in its status, and moves its pointer.
#include "steps.hpp"

namespace harness::files {
namespace {

// Twice, so that the second call starts where the first has left the pointer.
Program there_and_back(const Way& how, const Shape& shape) {
    const bool is_shared = how.pointer == Pointer::shared;
    const auto parts = [&](Offset first) { return each([&](int rank) { return Part{first, 5 + rank}; }); };
    const Step views = view(each([&](int rank) {
        return Part{is_shared ? 12 : 12 + 400 * rank, 0, shape.layout};
    }));
    return on_file_of(2000, {views, writes(how, parts(0)), writes(how, parts(11)), views,
                             reads(how, parts(2)), reads(how, parts(9))});
}

TOPIC(EveryCall, combined(ways_with(every_pointer), one_of(plain, strided)));

CASE_P(EveryCall, MovesItsBytesAndItsPointer, on_pointers()) {
    expect_to_follow_the_model(there_and_back(std::get<Way>(parameter()), std::get<Shape>(parameter())));
}

TOPIC(NonblockingCollectives, one_of(way(Pointer::explicit_offset, Manner::nonblocking_collective),
                                     way(Pointer::individual, Manner::nonblocking_collective)));

// NonblockingCollectiveWrite shows whether a library has them at all.
CASE_P(NonblockingCollectives, MoveTheirBytesAndTheirPointer, Needs().ranks(4).fully_across("io")) {
    expect_to_follow_the_model(there_and_back(parameter(), strided));
    expect_to_follow_the_model(on_file_of(0, {interleaved_view(3), writes(parameter(), all({0, 12})),
                                              interleaved_view(2), reads(parameter(), all({0, 12}))}));
}

TOPIC(NoData, ways_with({Pointer::explicit_offset, Pointer::shared}));

CASE_P(NoData, GivesACountOfZero, on_files()) {
    const Parts only_the_last = each([](int rank) { return Part{0, rank + 1 == world_size() ? 3 : 0}; });
    expect_to_follow_the_model(
        on_file_of(40, {view(all({})), writes(parameter(), only_the_last), reads(parameter(), all({0, 0}))}));
}

CASE(NoDataWithoutSieving, GivesACountOfZero, on_files().full()) {
    Program program = on_file_of(
        40, {view(all({0, 0, strided.layout})), writes(alone, all({0, 0})), reads(alone, all({0, 0}))});
    program.hints = {Hint::no_sieving};
    expect_to_follow_the_model(program);
}

TOPIC(EmptyType, one_of(alone, together, way(Pointer::explicit_offset, Manner::nonblocking)));

CASE_P(EmptyType, GivesACountOfZero, on_files()) {
    expect_to_follow_the_model(
        on_file_of(40, {writes(parameter(), all({0, 2, {{Combiner::contiguous, 0}}}))}));
}

// One rank reads up to the end, one across it, and the others beyond it.
Program reads_at_the_end(const Way& how, const Shape& shape) {
    return on_file_of(
        100, {view(all({0, 0, shape.layout})), reads(how, in_a_row(shape.layout.empty() ? 20 : 15))});
}

TOPIC(EndOfFile, combined(one_of(alone, together), one_of(plain, strided)));

CASE_P(EndOfFile, LimitsTheCountOfARead, on_files()) {
    expect_to_follow_the_model(reads_at_the_end(std::get<Way>(parameter()), std::get<Shape>(parameter())));
}

// ROMIO has a loop for each kind of view, with and without its sieve.
TOPIC(EndOfFileInABufferWithGaps, one_of(plain, strided));

CASE_P(EndOfFileInABufferWithGaps, LimitsTheCountOfARead, on_files()) {
    const Parts parts = each([](int rank) { return Part{Offset{12} * rank, 2, strided.layout}; });
    Program program = on_file_of(100, {view(all({0, 0, parameter().layout})), reads(alone, in_a_row(12)),
                                       reads(alone, parts), writes(alone, parts)});
    expect_to_follow_the_model(program);
    program.hints = {Hint::no_sieving};
    expect_to_follow_the_model(program);
}

CASE(EndOfFileInOrder, LimitsTheCountOfTheLastRank, on_files()) {
    const Way ordered = way(Pointer::shared, Manner::collective);
    expect_to_follow_the_model(on_file_of(
        16 * world_size() + 8, {view(all({})), reads(ordered, all({0, 2})), reads(ordered, all({0, 2})),
                                reads(ordered, each([](int rank) {
                                          return Part{0, rank + 1 == world_size() ? 9 : 0};
                                      }))}));
}

TOPIC(EndOfFileInARequest, one_of(way(Pointer::explicit_offset, Manner::nonblocking)));

CASE_P(EndOfFileInARequest, LimitsItsCount, on_files()) {
    expect_to_follow_the_model(reads_at_the_end(parameter(), plain));
}

TOPIC(EndOfFileInOtherCalls, one_of(way(Pointer::explicit_offset, Manner::split),
                                    way(Pointer::explicit_offset, Manner::nonblocking_collective)));

CASE_P(EndOfFileInOtherCalls, LimitsTheirCount, on_files().full()) {
    Program program = reads_at_the_end(parameter(), strided);
    expect_to_follow_the_model(program);
    program.hints = {Hint::always_gather};
    expect_to_follow_the_model(program);
}

TOPIC(EndOfFileInAtomicMode, one_of(together, way(Pointer::explicit_offset, Manner::nonblocking),
                                    way(Pointer::shared, Manner::nonblocking),
                                    way(Pointer::explicit_offset, Manner::nonblocking_collective)));

CASE_P(EndOfFileInAtomicMode, LimitsTheCountOfARequest, on_files().full()) {
    // A short read would leave the shared pointer's place open, so that one ends with the file.
    const int count = parameter().pointer == Pointer::shared ? 25 : 40;
    const Parts only_the_first = each([&](int rank) { return Part{0, rank == 0 ? count : 0}; });
    expect_to_follow_the_model(
        on_file_of(100, {view(all({})), sets(Act::set_atomicity, 1), reads(parameter(), only_the_first)}));
}

TOPIC(PastFourGibibytes, combined(one_of(alone, together), one_of(plain, strided)));

// The file is sparse. The views begin at 0, and the offsets lead across the line.
CASE_P(PastFourGibibytes, OffsetsDoNotWrap, on_files()) {
    const auto& [how, shape] = parameter();
    Program program = on_file_of(2000, {view(all({0, 0, shape.layout}))});
    program.lead = (Offset{1} << 32) - 96;
    const TypeMap cells = map_of(shape.layout);
    const Parts parts = in_a_row(20, program.lead / 4 / cells.extent * cells.size());
    program.steps.push_back(writes(how, parts));
    program.steps.push_back(reads(how, parts));
    expect_to_follow_the_model(program);
}

}  // namespace
}  // namespace harness::files
