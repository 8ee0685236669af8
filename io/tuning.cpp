// The hints and parameters with which a site tunes its I/O choose other code, and change no byte.
#include "steps.hpp"

namespace harness::files {
namespace {

Needs by_each_back_end() { return Needs().ranks(4).across("io").taints().full(); }
Needs tuned() { return by_each_back_end().across("tuning"); }

struct Tuning {
    std::string name;
    Hints hints;
};

const Tuning untuned{"untuned", {}};
const Tuning stripes{"stripes", {{"striping_unit", "192"}, {"striping_factor", "2"}}};
const Tuning wide_domains{"wide_domains", {{"romio_min_fdomain_size", "700"}}};
const Tuning late_open{"late_open", {{"romio_no_indep_rw", "true"}, {"cb_nodes", "2"}}};
const Tuning without_alltoall{"without_alltoall", {{"romio_cb_alltoall", "disable"}}};

// Several aggregators take several rounds each, through buffers with gaps. The last read overlaps.
void gather_in_rounds(const Tuning& tuning, const Layout& buffer, Manner manner = Manner::collective) {
    const Way in_turn = way(Pointer::individual, manner);
    const Way together = way(Pointer::explicit_offset, manner);
    const int count = buffer.empty() ? 90 : 15;
    const Parts nested = each([&](int rank) { return Part{Offset{7} * rank, count / (rank + 1), buffer}; });
    Program program = on_file_of(4000, {interleaved_view(5, 44), writes(in_turn, all({0, count, buffer})),
                                        writes(in_turn, each([&](int rank) {
                                                   return Part{0, rank == 1 ? 0 : count, buffer};
                                               })),
                                        reads(together, all({3, count, buffer})), view(all({})),
                                        writes(together, in_a_row(200, 9)), reads(together, nested)});
    program.hints = {Hint::all_aggregate, Hint::small_buffers, Hint::always_gather};
    program.other_hints = tuning.hints;
    expect_to_follow_the_model(program);
    program.hints.erase(program.hints.begin());
    expect_to_follow_the_model(program);
}

TOPIC(TunedGathering,
      combined(one_of(untuned, stripes, wide_domains, late_open, without_alltoall), one_of(plain, strided)));

CASE_P(TunedGathering, MovesTheSameBytes, tuned().across("fcoll")) {
    gather_in_rounds(std::get<Tuning>(parameter()), std::get<Shape>(parameter()).layout);
}

TOPIC(GatheredRequests, one_of(plain, strided));

CASE_P(GatheredRequests, MoveTheSameBytes, Needs().ranks(4).taints().full()) {
    gather_in_rounds(untuned, parameter().layout, Manner::nonblocking_collective);
}

// With persistent file realms, an aggregator keeps its parts of the file from call to call.
CASE(FileRealms, MoveTheSameBytes, by_each_back_end()) {
    gather_in_rounds({"", {{"romio_cb_pfr", "enable"}}}, {});
}

// The ranks have stretches of their own, in which two neighbours meet, or they take turns.
TOPIC(Grouping, one_of(Shape{"stretches", {}}, Shape{"columns", {{Combiner::resized, 0, 3}}}));

CASE_P(Grouping, MovesTheSameBytes, tuned()) {
    const bool is_in_turns = !parameter().layout.empty();
    const Step views = view(each([&](int rank) {
        return is_in_turns ? Part{Offset{4} * rank, 0, parameter().layout}
                           : Part{Offset{400} * (rank + rank / 2), 0, {{Combiner::contiguous, 100}}};
    }));
    expect_to_follow_the_model(
        on_file_of(3000, {views, writes(together, all({0, 100})), reads(together, all({0, 100}))}));
}

// One vectored call takes 1024 pieces, and ompio starts 2048 requests at a time.
struct Pieces {
    const char* name;
    int count;
};

TOPIC(ManyPieces, combined(one_of(alone, together, way(Pointer::explicit_offset, Manner::nonblocking)),
                           one_of(Pieces{"1024", 1024}, Pieces{"2048", 2048}, Pieces{"5000", 5000})));

CASE_P(ManyPieces, AllArrive, tuned()) {
    const auto& how = std::get<Way>(parameter());
    const int count = std::get<Pieces>(parameter()).count;
    const LongStep hundreds_of_rounds(20);
    const Layout every_other{{Combiner::resized, 0, 1}};
    const Step apart = view(each([&](int rank) { return Part{Offset{8} * count * rank, 0, every_other}; }));
    const Parts row = each([&](int rank) { return Part{Offset{count} * rank, count, every_other}; });
    expect_to_follow_the_model(on_file_of(Offset{8} * count * world_size(),
                                          {apart, writes(how, all({0, count})), reads(how, all({0, count})),
                                           view(all({})), writes(how, row), reads(how, row)}));
}

// ompio sieves 64 MiB at a time if the pieces are small on average. The file is sparse.
TOPIC(LongPieceAmongShortOnes, one_of(Pieces{"fits", 1 << 23}, Pieces{"too_long", (1 << 23) + 1}));

CASE_P(LongPieceAmongShortOnes, IsRead, Needs().ranks(1).across("io").taints().full()) {
    constexpr Offset short_ones = 200;
    Offsets lengths(short_ones, 1);
    Offsets starts;
    for (Offset piece = 0; piece <= short_ones; ++piece) {
        starts.push_back(2 * piece);
    }
    const Offset last = starts.back() + lengths.emplace_back(parameter().count) - 1;
    const ScratchPath path(world());
    store_words(path.c_str(), 0, {word_of(0, 0)});
    store_words(path.c_str(), last, {word_of(0, 1)});
    const File file(world(), path.c_str());
    const Datatype pieces(*element_named("uint64_t"),
                          {{Combiner::indexed, {{short_ones + 1}, lengths, starts}}});
    CHECKED(MPI_File_set_view(file, 0, MPI_UINT64_T, pieces, "native", MPI_INFO_NULL));
    std::vector<FileWord> found(short_ones + parameter().count);
    const FactScope facts(Facts{{"shape", "long_range"}, {"call", "read"}});
    CHECKED(MPI_File_read_at(file, 0, found.data(), static_cast<int>(found.size()), MPI_UINT64_T,
                             MPI_STATUS_IGNORE));
    if (found.front() != word_of(0, 0) || found.back() != word_of(0, 1)) {
        fail("wrong data", "an end of the view was not read", {{"problem", "buffer_bytes"}});
    }
}

// ROMIO has a loop of its own for each pair of a view and a buffer, and for each pointer.
CASE(WithoutSieving, MovesTheSameBytes, by_each_back_end().across("storage")) {
    const Way in_turn = way(Pointer::individual, Manner::independent);
    const Parts parts = all({0, 2, {{Combiner::vector, 2, 2, 3}}});
    const Step views = view(each([](int rank) { return Part{Offset{400} * rank, 0, strided.layout}; }));
    const Step stretches = view(each([](int rank) { return Part{Offset{400} * rank}; }));
    Program program =
        on_file_of(2000, {views, writes(in_turn, parts), writes(in_turn, parts), writes(alone, parts), views,
                          reads(in_turn, all({0, 1})), reads(in_turn, parts), reads(alone, parts), stretches,
                          writes(in_turn, parts), reads(in_turn, parts)});
    expect_to_follow_the_model(program);
    program.hints = {Hint::no_sieving};
    expect_to_follow_the_model(program);
}

TOPIC(AtomicPlainRequests,
      one_of(way(Pointer::explicit_offset, Manner::nonblocking), way(Pointer::shared, Manner::nonblocking)));

CASE_P(AtomicPlainRequests, MoveTheirBytes, by_each_back_end().across("storage")) {
    const Parts parts = parameter().pointer == Pointer::shared ? all({0, 9}) : in_a_row(9);
    expect_to_follow_the_model(
        on_file_of(200, {view(all({})), sets(Act::set_atomicity, 1), writes(parameter(), parts)}));
}

}  // namespace
}  // namespace harness::files
