// Threads may share a file: their calls act as if they had come one after another.
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "files/every_way.hpp"
#include "injector/entry.hpp"
#include "injector/storage.hpp"
#include "steps.hpp"

namespace harness::files {
namespace {

constexpr int threads = 2;

Needs with_threads() { return Needs().ranks(2).threads().fully_across("io"); }

void in_other_threads(const std::function<void(int thread)>& work) {
    std::vector<std::thread> all(threads);
    for (int thread = 0; thread < threads; ++thread) {
        all[thread] = std::thread(work, thread);
    }
    std::for_each(all.begin(), all.end(), [](std::thread& each) { each.join(); });
}

// A pointer leaves the order of the records open, so they are sorted before they are compared.
void write_records(const Way& how) {
    constexpr int records = 20;
    constexpr int length = 3;
    constexpr int words = threads * records * length;
    require_threads();
    const ScratchPath path(world());
    const FactScope facts(Facts{{"call", "write"},
                                {"pointer", name_in(pointer_names, how.pointer)},
                                {"manner", name_in(manner_names, how.manner)},
                                {"shape", "second_thread"}});
    std::vector<FileWord> mine = words_of(world_rank(), words);
    File file(world(), path.c_str());
    const Offset start = how.pointer == Pointer::shared ? 0 : Offset{8} * words * world_rank();
    CHECKED(MPI_File_set_view(file, start, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    in_other_threads([&](int thread) {
        for (int first = thread * length; first < words; first += threads * length) {
            MPI_Status status;
            const Outcome outcome =
                carry_out({Act::write, {}, how.pointer, how.manner},
                          {{file}, Offset{8} * first, {&mine[first]}, length, {MPI_UINT64_T}, {&status}});
            require_success(outcome.call, outcome.code);
        }
    });
    require_success("MPI_File_close", file.close());
    world().barrier();
    std::vector<FileWord> found = stored_words(path.c_str(), 0, std::size_t{words} * world_size());
    std::sort(found.begin(), found.end());
    if (std::search(found.begin(), found.end(), mine.begin(), mine.end()) == found.end()) {
        fail("wrong data", "a record that a thread has written is not in the file",
             {{"problem", "file_bytes"}});
    }
}

auto through_each_pointer(Manner manner) {
    return one_of(way(Pointer::explicit_offset, manner), way(Pointer::individual, manner),
                  way(Pointer::shared, manner));
}

TOPIC(ThreadsOnAFile, through_each_pointer(Manner::independent));

CASE_P(ThreadsOnAFile, GiveEachRecordItsOwnPlace, with_threads()) { write_records(parameter()); }

TOPIC(RequestsOfThreads, through_each_pointer(Manner::nonblocking));

// It can meet a race that it cannot force.
CASE_P(RequestsOfThreads, GiveEachRecordItsOwnPlace, with_threads().taints().full()) {
    write_records(parameter());
}

// The threads of rank 0 overwrite a record just when rank 1 has read its first piece. The pieces lie too far
// apart for a sieve.
CASE(AtomicThreads, ShowAReaderNoMixedRecord, with_threads()) {
    constexpr int pieces = 3;
    constexpr Offset stride = 1 << 20;
    require_threads();
    const ScratchPath path(world());
    const FactScope facts(Facts{{"call", "write"}, {"shape", "atomic"}, {"shape", "second_thread"}});
    const File file(world(), path.c_str());
    const Datatype spread(*element_named("uint64_t"), {{Combiner::resized, {{0}, {stride}}}});
    CHECKED(MPI_File_set_view(file, 0, MPI_UINT64_T, spread, "native", MPI_INFO_NULL));
    CHECKED(MPI_File_set_atomicity(file, 1));
    const auto overwrite = [&](int thread) {
        const std::vector<FileWord> record(pieces, word_of(thread + 1, 0));
        CHECKED(MPI_File_write_at(file, 0, record.data(), pieces, MPI_UINT64_T, MPI_STATUS_IGNORE));
    };
    if (world_rank() == 0) {
        overwrite(-1);
        board::post("writer", text(getpid()));
        await("the first piece to be read", [] { return board::read("reading").has_value(); });
        in_other_threads(overwrite);
        board::post("written");
        return;
    }
    board::await("writer");
    INJECTOR(rmaguard_injector_pace_storage)(path.c_str(), false, false);
    INJECTOR(rmaguard_injector_after_next_read)
    ([] {
        board::post("reading");
        await_unless_idle({std::stoi(board::await("writer"))},
                          [] { return board::read("written").has_value(); });
    });
    std::vector<FileWord> record(pieces);
    CHECKED(MPI_File_read_at(file, 0, record.data(), pieces, MPI_UINT64_T, MPI_STATUS_IGNORE));
    INJECTOR(rmaguard_injector_after_next_read)(nullptr);
    if (!board::read("reading")) {
        board::post("reading");
        unsupported("this back end reads in a way that the case cannot hold up");
    }
    if (record != std::vector<FileWord>(pieces, record[0])) {
        fail("wrong data", "in atomic mode a read has pieces of two writes", {{"problem", "file_bytes"}});
    }
}

}  // namespace
}  // namespace harness::files
