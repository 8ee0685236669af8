// A shared file pointer gives each write a place of its own, and belongs to one open file alone.
#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>

#include <fstream>

#include "writing.hpp"

namespace harness {
namespace {

constexpr Interleaving records{"", 5, 12};
const char* const no_semaphore = "this back end guards a shared file pointer with no named semaphore";

const FileWord* record_in(const std::vector<FileWord>& words, int round) {
    return &words.at(static_cast<std::size_t>(round) * records.block);
}

// The ranks may come in any order, but each one's records are whole and in its own.
std::string difference_in_log(const char* path, const Communicator& writers, std::size_t words_each) {
    std::ifstream file(path, std::ios::binary);
    std::map<int, std::uint64_t> words_seen;
    for (int rank = 0; rank < writers.size(); ++rank) {
        words_seen[writers.world_rank_of(rank)] = 0;
    }
    std::vector<FileWord> expected;
    std::vector<FileWord> found(records.block);
    while (file.read(reinterpret_cast<char*>(found.data()), records.block * sizeof(FileWord))) {
        auto writer = words_seen.find(static_cast<int>(found[0] >> 48U) - 1);
        writer = writer == words_seen.end() ? words_seen.begin() : writer;
        for (int word = 0; word < records.block; ++word) {
            expected.push_back(word_of(writer->first, writer->second++));
        }
    }
    expected.resize(words_each * writers.size());
    return difference_in(path, expected.size(), [&](std::uint64_t place) { return expected[place]; });
}

void append_records(const Communicator& writers, const ScratchPath& path) {
    const std::vector<FileWord> mine = words_of(world_rank(), records.words_per_rank());
    {
        const File file(writers, path.c_str());
        for (int round = 0; round < records.rounds; ++round) {
            world().barrier();
            CHECKED(MPI_File_write_shared(file, record_in(mine, round), records.block, MPI_UINT64_T,
                                          MPI_STATUS_IGNORE));
        }
    }
    expect_no_difference(writers, [&] { return difference_in_log(path.c_str(), writers, mine.size()); });
}

CASE(SharedPointer, GivesEachRecordItsOwnPlace, Needs().ranks(4).across("io").fully_across("sharedfp")) {
    append_records(world(), ScratchPath(world()));
}

CASE(SharedPointer, ServesAPairOfRanks, Needs().ranks(2).across("io").canary()) {
    append_records(world(), ScratchPath(world()));
}

void write_in_order(bool is_split) {
    const ScratchPath path(world());
    const std::vector<FileWord> mine = words_of(world_rank(), records.words_per_rank());
    {
        const File file(world(), path.c_str());
        for (int round = 0; round < records.rounds; ++round) {
            const auto* const record = record_in(mine, round);
            if (MPI_Status status; is_split) {
                CHECKED(MPI_File_write_ordered_begin(file, record, records.block, MPI_UINT64_T));
                CHECKED(MPI_File_write_ordered_end(file, record, &status));
            } else {
                CHECKED(MPI_File_write_ordered(file, record, records.block, MPI_UINT64_T, MPI_STATUS_IGNORE));
            }
        }
    }
    expect_no_difference(world(), [&] { return records.difference_in_file(path.c_str(), world_size()); });
}

CASE(SharedPointer, OrdersCollectiveWritesByRank, Needs().ranks(4).across("io").fully_across("sharedfp")) {
    write_in_order(false);
}

CASE(SharedPointer, OrdersSplitWritesByRank, Needs().ranks(4).across("io").fully_across("sharedfp").full()) {
    write_in_order(true);
}

// sharedfp/individual keeps 1024 records in memory, and the others in a file.
CASE(LongLog, KeepsEachRecord, Needs().ranks(4).across("io").fully_across("sharedfp").full()) {
    constexpr Interleaving many{"", records.block, 1100};
    const ScratchPath path(world());
    const std::vector<FileWord> mine = words_of(world_rank(), many.words_per_rank());
    {
        const File file(world(), path.c_str());
        for (int round = 0; round < many.rounds; ++round) {
            MPI_Request request = MPI_REQUEST_NULL;
            CHECKED(MPI_File_iwrite_shared(file, record_in(mine, round), many.block, MPI_UINT64_T, &request));
            CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
        }
    }
    expect_no_difference(world(), [&] { return difference_in_log(path.c_str(), world(), mine.size()); });
}

// Disjoint groups have one context id. Both files are open before either is written.
CASE(SharedPointer, OfDisjointGroupsStayApart, Needs().ranks(4).across("io")) {
    const Communicator pair = world().split_into_groups_of(2);
    append_records(pair, ScratchPath(pair));
}

// Two groups open files of one name, in two folders. The first opens its own just between the second's ranks.
CASE(SharedPointerLock, IsOneForAllRanksOfAFile, Needs().ranks(4).across("io").one_node()) {
    const ScratchPath common(world());
    const Communicator pair = world().split_into_groups_of(2);
    const std::string folder = text(common.name(), "-group-", world_rank() / 2);
    mkdir((io_directory() + '/' + folder).c_str(), 0700);
    pair.barrier();
    std::string semaphores;
    {
        const ScratchPath path(pair, folder + '/' + common.name());
        const Segments before = mapped_segments();
        std::optional<Interception> order(
            std::in_place, Goal::if_supported(no_semaphore), [](const Call& call) {
                if (is(call, "sem_open") && world_rank() == 2) {
                    board::post("semaphore", call.path);
                } else if (is(call, "sem_open") && world_rank() == 3) {
                    note_injection("held", call);
                    board::await("first-group-has-opened");
                } else if (is(call, "sem_open")) {
                    const std::string other = board::await("semaphore");
                    await("rank 2's semaphore", [&] { return access(other.c_str(), F_OK) == 0; });
                }
                return 0;
            });
        const File file(pair, path.c_str());
        order.reset();
        if (world_rank() == 0) {
            board::post("first-group-has-opened");
        }
        for (const Segment& segment : mapped_segments() - before) {
            semaphores += segment.path.rfind("/dev/shm/sem.", 0) == 0 ? text(' ', segment.inode) : "";
        }
        const std::vector<std::string> all = world().gather_all(semaphores);
        semaphores = all[2];
        if (all[2] != all[3]) {
            fail("wrong data", "ranks 2 and 3 guard one shared file pointer with two semaphores",
                 {{"problem", "two_semaphores"}});
        }
    }
    if (pair.rank() == 0) {
        rmdir((io_directory() + '/' + folder).c_str());
    }
    if (semaphores.empty() && board::read("semaphore")) {
        broken("the file's semaphore is not among the mappings");
    }
}

PROGRAM(job_with_a_shared_pointer) {
    start_mpi();
    const Goal opened = Goal::if_supported(no_semaphore);
    {
        const Interception watch(opened, [&](const Call& call) {
            opened.reach_if(is(call, "sem_open"));
            return 0;
        });
        append_records(world(), ScratchPath(world(), argument));
    }
    finish_mpi();
}

// An earlier job was killed while it moved the pointer of a file with this name, in any folder.
CASE(SharedPointerOfAKilledJob, DoesNotStopANewJob, Needs().ranks(2).stage().across("io")) {
    const Sandbox sandbox;
    Goal::required("no semaphore could be planted")
        .reach_if(sem_open("/OMPIO_output.dat", O_CREAT, 0644, 0) != SEM_FAILED);
    note("a killed job has left the semaphore OMPIO_output.dat");
    expect_success(Job(job_with_a_shared_pointer, "output.dat").run());
}

}  // namespace
}  // namespace harness
