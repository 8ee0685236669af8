// Views, ranges and transfers may pass the sizes at which a library changes its ways, or an int overflows.
// The files are sparse, and a word here and there stands for the data.
#include <climits>

#include "files/every_way.hpp"
#include "steps.hpp"

namespace harness::files {
namespace {

constexpr Offset words_in_a_gibibyte = 1 << 27;

const ElementType& word_type() { return *element_named("uint64_t"); }

void set_view(const File& file, Offset first_word, const Recipe& filetype) {
    CHECKED(MPI_File_set_view(file, first_word * 8, MPI_UINT64_T, Datatype(word_type(), filetype), "native",
                              MPI_INFO_NULL));
}

struct Reach {
    const char* name;
    int mebibytes;
};

// Each rank writes a word of every record. ompio sieves 64 MiB at a time, and ROMIO gathers 16.
void write_into_records(const Reach& reach) {
    constexpr Offset record = 500;
    constexpr Offset checked = 256;
    const Offset records = reach.mebibytes * Offset{mebibyte} / 8 / record;
    const ScratchPath path(world());
    std::vector<FileWord> last = words_of(world_size(), checked * record);
    if (world_rank() == 0) {
        store_words(path.c_str(), (records - checked) * record, last);
    }
    world().barrier();
    const FactScope facts(Facts{{"call", "write"}, {"manner", "collective"}, {"shape", "long_range"}});
    {
        const File file(world(), path.c_str());
        set_view(file, world_rank(), {{Combiner::resized, {{0}, {record}}}});
        const LongStep long_step;
        CHECKED(MPI_File_write_all(file, words_of(world_rank(), records).data(), static_cast<int>(records),
                                   MPI_UINT64_T, MPI_STATUS_IGNORE));
    }
    world().barrier();
    for (Offset number = 0; number < checked; ++number) {
        for (int rank = 0; rank < world_size(); ++rank) {
            last[number * record + rank] = word_of(rank, records - checked + number);
        }
    }
    if (world_rank() == 0 && stored_words(path.c_str(), (records - checked) * record, last.size()) != last) {
        fail("wrong data", "a collective write has changed the bytes between its pieces",
             {{"problem", "file_bytes"}});
    }
}

CASE(SparseWrite, LeavesTheGapsOfALongRangeAlone, Needs().ranks(4)) { write_into_records({"", 66}); }

TOPIC(SparseWrites, one_of(Reach{"one_chunk", 63}, Reach{"two_chunks", 66}, Reach{"four_chunks", 200}));

CASE_P(SparseWrites, LeaveTheirGapsAlone, on_files().full()) { write_into_records(parameter()); }

// Each rank has so many blocks of a tile, and the ranks take turns.
struct Slab {
    const char* name;
    Offset blocks;
    Offset block;  // in words
    bool is_darray = false;
    Offset size = blocks * block;
    Offsets places{1, size / 2, size - 1, size + 1};

    Offset word_at(Offset place) const {
        return (place / block * world_size() + world_rank()) * block + place % block;
    }

    Facts shape() const { return {{"shape", size * 8 > INT_MAX ? "large_view" : "far"}}; }

    void take_blocks(const File& file) const {
        const Offsets whole{blocks, world_size(), block};
        const Offsets own{blocks, 1, block};
        const Construction subarray{Combiner::subarray, {{3}, whole, own, {0, world_rank(), 0}, {c_order}}};
        const Offsets ways{in_blocks, in_turns, in_blocks};
        const Construction darray{
            Combiner::darray,
            {{world_size()}, {world_rank()}, {3}, whole, ways, own, {1, world_size(), 1}, {c_order}}};
        set_view(file, 0, {is_darray ? darray : subarray});
    }
};

TOPIC(LargeViews, one_of(Slab{"below_2_gib", 1, 2 * words_in_a_gibibyte - 1},
                         Slab{"one_block_of_5_gib", 1, 5 * words_in_a_gibibyte},
                         Slab{"five_blocks_of_1_gib", 5, words_in_a_gibibyte},
                         Slab{"darray_of_5_gib", 5, words_in_a_gibibyte, true}));

CASE_P(LargeViews, GiveTheRightByteOffsets, Needs().ranks(4).across("io")) {
    const ScratchPath path(world());
    const FactScope facts(parameter().shape());
    const File file(world(), path.c_str());
    parameter().take_blocks(file);
    for (const Offset place : parameter().places) {
        MPI_Offset byte = 0;
        CHECKED(MPI_File_get_byte_offset(file, place, &byte));
        if (byte != parameter().word_at(place) * 8) {
            fail("wrong data",
                 text("MPI_File_get_byte_offset puts word ", place, " of the view at ", byte, ", not ",
                      parameter().word_at(place) * 8),
                 {{"problem", "byte_offset"}});
        }
    }
}

CASE_P(LargeViews, LeadToTheRightBytes, Needs().ranks(4).across("io")) {
    const ScratchPath path(world());
    const FactScope facts(parameter().shape());
    File file(world(), path.c_str());
    parameter().take_blocks(file);
    for (const Offset place : parameter().places) {
        const FileWord word = word_of(world_rank(), place);
        FileWord found = 0;
        MPI_Offset position = 0;
        CHECKED(MPI_File_seek(file, place, MPI_SEEK_SET));
        CHECKED(MPI_File_write(file, &word, 1, MPI_UINT64_T, MPI_STATUS_IGNORE));
        CHECKED(MPI_File_get_position(file, &position));
        CHECKED(MPI_File_read_at(file, place, &found, 1, MPI_UINT64_T, MPI_STATUS_IGNORE));
        if (position != place + 1 || found != word) {
            fail("wrong data",
                 text("word ", place, " of the view is not read back, or leaves the pointer at ", position),
                 {{"problem", "position"}});
        }
    }
    require_success("MPI_File_close", file.close());
    for (const Offset place : parameter().places) {
        if (stored_words(path.c_str(), parameter().word_at(place), 1)[0] != word_of(world_rank(), place)) {
            fail("wrong data", text("word ", place, " of the view is not at its place"),
                 {{"problem", "file_bytes"}});
        }
    }
}

// Rank 0 moves 2,100 MiB, and each other rank 1 MiB behind that.
void move_words(Act act, const std::tuple<Way, Shape>& choices) {
    constexpr Offset little = words_in_a_gibibyte / 1024;
    constexpr Offset much = 2100 * little;
    const auto& [how, shape] = choices;
    const bool has_view = !shape.layout.empty();
    start_mpi();
    const Turn turn = require_memory(much * 8);
    const LongStep long_step;
    const Offset count = world_rank() == 0 ? much : little;
    const Offset first = world_rank() == 0 ? 0 : much + (world_rank() - 1) * little;
    const ScratchPath path(world());
    std::vector<FileWord> words(count);
    for (Offset place = little - 1; place < count; place += little) {
        act == Act::write ? void(words[place] = word_of(world_rank(), place))
                          : store_words(path.c_str(), first + place, {word_of(world_rank(), place)});
    }
    world().barrier();
    const FactScope facts(Facts{{"call", name_in(act_names, act)},
                                {"manner", name_in(manner_names, how.manner)},
                                {"shape", has_view ? "large_view" : "large_transfer"}});
    File file(world(), path.c_str());
    if (has_view) {
        set_view(
            file, 0,
            {{Combiner::subarray, {{1}, {much + (world_size() - 1) * little}, {count}, {first}, {c_order}}}});
    }
    MPI_Status status;
    const Transfer transfer{
        {file}, has_view ? 0 : first * 8, {words.data()}, static_cast<int>(count), {MPI_UINT64_T}, {&status}};
    const Outcome outcome = carry_out({act, {}, how.pointer, how.manner}, transfer);
    require_success(outcome.call, outcome.code);
    require_success("MPI_File_close", file.close());
    world().barrier();
    int moved = 0;
    CHECKED(MPI_Get_count(&status, MPI_UINT64_T, &moved));
    int wrong = 0;
    for (Offset place = little - 1; place < count; place += little) {
        const FileWord found =
            act == Act::read ? words[place] : stored_words(path.c_str(), first + place, 1)[0];
        wrong += found != word_of(world_rank(), place) ? 1 : 0;
    }
    if (moved != count || wrong > 0) {
        fail("wrong data",
             text(outcome.call, " counts ", moved, " of ", count, " words, and ", wrong, " MiB are wrong"),
             {{"problem", moved != count ? "count" : "file_bytes"}});
    }
}

TOPIC(LargeTransfers, one_of(std::tuple(way(Pointer::explicit_offset, Manner::nonblocking), plain),
                             std::tuple(together, plain), std::tuple(together, Shape{"view", {{}}})));

const Needs for_a_large_transfer = Needs().ranks(3).across("io").own_job().full();

CASE_P(LargeTransfers, AreWrittenWhole, for_a_large_transfer) { move_words(Act::write, parameter()); }
CASE_P(LargeTransfers, AreReadWhole, for_a_large_transfer) { move_words(Act::read, parameter()); }

}  // namespace
}  // namespace harness::files
