// What the ranks write is in the file, byte for byte, and they read the same back.
#include <fcntl.h>
#include <sys/resource.h>

#include <filesystem>
#include <list>

#include "segments.hpp"
#include "writing.hpp"

namespace harness {
namespace {

struct Writers {
    const char* name;
    int idle_ranks;
};

void write_and_read_back(const WriteCall& call, const Interleaving& layout, int writers) {
    const ScratchPath path(world());
    const std::vector<FileWord> mine =
        words_of(world_rank(), world_rank() < writers ? layout.words_per_rank() : 0);
    {
        const File file(world(), path.c_str());
        layout.set_view(file, world_rank(), writers);
        require_success("the write", call.write(file, 0, mine));
    }
    expect_no_difference(world(), [&] { return layout.difference_in_file(path.c_str(), writers); });

    const File file(world(), path.c_str());
    layout.set_view(file, world_rank(), writers);
    std::vector<FileWord> found(mine.size());
    CHECKED(MPI_File_read_at_all(file, 0, found.data(), static_cast<int>(found.size()), MPI_UINT64_T,
                                 MPI_STATUS_IGNORE));
    EXPECT_TRUE(found == mine) << finding_mark << "rank " << world_rank()
                               << " read other words than it wrote";
}

TOPIC(FileTransfers,
      combined(one_of(independent_write, collective_write, split_collective_write, nonblocking_write),
               one_of(Interleaving{"contiguous", 3001, 1}, Interleaving{"strided", 37, 21}),
               one_of(Writers{"all", 0}, Writers{"two_idle", 2})));

CASE_P(FileTransfers, LeaveEveryByteInItsPlace, Needs().ranks(4).across("io")) {
    const auto& [call, layout, writers] = parameter();
    write_and_read_back(call, layout, world_size() - writers.idle_ranks);
}

CASE(CollectiveWriteOfAPair, LeavesEveryByteInItsPlace, Needs().ranks(2).across("io").canary()) {
    write_and_read_back(collective_write, {"", 37, 21}, world_size());
}

CASE(NonblockingCollectiveWrite, LeavesEveryByteInItsPlace, Needs().ranks(2).across("io").own_job()) {
    start_mpi();
    write_and_read_back(nonblocking_collective_write, {"", 37, 21}, world_size());
}

TOPIC(FilePastTwoGibibytes, one_of(independent_write, collective_write));

// One call moves more than Linux takes in one write.
CASE_P(FilePastTwoGibibytes, IsWrittenWhole, Needs().ranks(2).across("io").own_job().full()) {
    constexpr int words = (1 << 28) + 1000;
    start_mpi();
    const Turn turn = require_memory(3 * sizeof(FileWord) * words);
    const LongStep long_step;
    write_and_read_back(parameter(), {"", words, 1}, 1);
}

bool opens_on_all_ranks(const ScratchPath& path, MPI_File& file) {
    const int code = RETURNED(
        MPI_File_open(world(), path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    if (world().any(code != MPI_SUCCESS) && code == MPI_SUCCESS) {
        fail("error", text("MPI_File_open succeeded on rank ", world_rank(), " only"),
             {{"problem", "only_some_told"}});
        abandon_launch();
    }
    return code == MPI_SUCCESS;
}

// Each open file takes a descriptor. When none is left an open may fail, but on all ranks and harmlessly.
void open_until_refused(int spare_descriptors, bool is_short = true) {
    constexpr Interleaving layout{"", 8, 1};
    constexpr int files = 24;
    expect_library_to_complain();
    std::list<ScratchPath> paths;
    for (int made = 0; made < files; ++made) {
        paths.emplace_back(world());
    }
    const File first(world(), paths.front().c_str());  // It loads the components.

    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const int lowest_free = open("/dev/null", O_RDONLY);
    close(lowest_free);
    const rlimit low{static_cast<rlim_t>(lowest_free + spare_descriptors), usual.rlim_max};
    note("the descriptor limit is low", {{"condition", "no_descriptor_left"}});

    std::vector<std::pair<MPI_File, const char*>> opened;
    for (auto path = std::next(paths.begin()); path != paths.end(); ++path) {
        MPI_File file = MPI_FILE_NULL;
        setrlimit(RLIMIT_NOFILE, is_short ? &low : &usual);
        const bool is_open = opens_on_all_ranks(*path, file);
        setrlimit(RLIMIT_NOFILE, &usual);
        if (!is_open) {
            break;
        }
        opened.emplace_back(file, path->c_str());
    }
    for (auto& [file, name] : opened) {
        layout.set_view(file, world_rank(), world_size());
        require_success("the write", collective_write.write(file, 0, words_of(world_rank(), layout.block)));
        CHECKED(MPI_File_close(&file));
    }
    if (opened.empty() || opened.size() == paths.size() - 1) {
        broken(text("the limit let ", opened.size(), " files open"));
    }
    for (const auto& file : opened) {
        expect_no_difference(world(), [&] { return layout.difference_in_file(file.second, world_size()); });
    }
}

CASE(ManyFiles, OpenOrFailTogetherAtALowDescriptorLimit, Needs().ranks(2).across("io")) {
    open_until_refused(8);
}

// An open may take two descriptors, and one more spare makes the other of them the first to fail.
CASE(ManyFiles, OpenOrFailTogetherAtEitherDescriptor, Needs().ranks(2).full()) {
    open_until_refused(8);
    open_until_refused(9);
}

CASE(ManyFilesOfOneRank, OpenOrFailTogether, Needs().ranks(2).across("io").full()) {
    open_until_refused(8, world_rank() == 1);
    open_until_refused(9, world_rank() == 1);
}

// As where the ranks do not all see the folder in which the first has made it.
CASE(RefusedLockFile, FailsTheOpenOnAllRanks, Needs().ranks(2).across("sharedfp").full()) {
    expect_library_to_complain();
    const ScratchPath path(world());
    const Interception refusal(Goal::if_supported("this back end opens no lock file"), [](const Call& call) {
        const bool is_lock_file = std::filesystem::path(call.path).extension() == ".lock";
        return world_rank() == 1 && is(call, "open") && is_lock_file ? ENOENT : 0;
    });
    if (MPI_File file = MPI_FILE_NULL; opens_on_all_ranks(path, file)) {
        CHECKED(MPI_File_close(&file));
    }
}

}  // namespace
}  // namespace harness
