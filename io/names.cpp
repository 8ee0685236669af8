// A file may have any name that real projects give one, and is deleted when the program says so.
#include <unistd.h>

#include <cstring>

#include "steps.hpp"

namespace harness::files {
namespace {

bool exists(const ScratchPath& path) {
    world().barrier();
    const bool is_there = access(path.c_str(), F_OK) == 0;
    world().barrier();
    return is_there;
}

struct Ending {
    const char* name;
    std::string text;
};

// The standard leaves the form of a name to the library, so one that is refused is a hazard.
void open_and_delete(const ScratchPath& path) {
    MPI_File file = MPI_FILE_NULL;
    expect_library_to_complain();
    const int code = RETURNED(
        MPI_File_open(world(), path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    if (world().any(code != MPI_SUCCESS)) {
        return hazard("error", "a file of this name cannot be opened", {{"problem", "name_refused"}});
    }
    note_back_end_of(file);
    const FileWord word = word_of(world_rank(), 0);
    CHECKED(MPI_File_write_ordered(file, &word, 1, MPI_UINT64_T, MPI_STATUS_IGNORE));
    CHECKED(MPI_File_close(&file));
    world().barrier();
    EXPECT_EQ(difference_in(path.c_str(), world_size(),
                            [](std::uint64_t place) { return word_of(static_cast<int>(place), 0); }),
              "");
    world().barrier();
    if (world_rank() == 0) {
        CHECKED(MPI_File_delete(path.c_str(), MPI_INFO_NULL));
    }
    EXPECT_FALSE(exists(path)) << finding_mark << "the file is still there after MPI_File_delete";
}

TOPIC(FileNames,
      one_of(Ending{"spaces", " run 2 (copy).dat"}, Ending{"accents", "-r\u00e9sultat-\u6e29\u5ea6.h5"},
             Ending{"colon", "_d01_2020-01-01_00:00:00"}, Ending{"percent", "-100%s,%n.dat"},
             Ending{"length", std::string(150, 'x')}));

CASE_P(FileNames, AreOpenedAndDeleted, on_files()) {
    open_and_delete(ScratchPath(world(), ScratchPath(world()).name() + parameter().text));
}

// Slashes make it as long as deep folders would.
void open_by_a_path_of(std::size_t length) {
    const ScratchPath usual(world());
    const std::size_t slashes = length - std::min(length, std::strlen(usual.c_str()));
    const FactScope facts(Facts{{"shape", "long_path"}});
    open_and_delete(ScratchPath(world(), std::string(slashes, '/') + usual.name()));
}

CASE(LongPath, IsOpenedAndDeleted, Needs().ranks(4).fully_across("io").taints()) { open_by_a_path_of(300); }

struct PathLength {
    const char* name;
    std::size_t length;
};

TOPIC(LongPaths, one_of(PathLength{"244", 244}, PathLength{"1100", 1100}, PathLength{"4000", 4000}));

CASE_P(LongPaths, AreOpenedAndDeleted, Needs().ranks(4).across("io").taints().full()) {
    open_by_a_path_of(parameter().length);
}

// What lies beside it while it is open stays there if the job is killed.
CASE(InputFile, GetsNoNeighbour, Needs().ranks(4).across("io").fully_across("sharedfp")) {
    const ScratchPath path(world());
    if (world_rank() == 0) {
        store_words(path.c_str(), 0, words_of(0, 1));
    }
    world().barrier();
    MPI_File file = MPI_FILE_NULL;
    CHECKED(MPI_File_open(world(), path.c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    note_back_end_of(file);
    world().barrier();
    for (const std::string& name :
         world_rank() == 0 ? names_in(io_directory()) : std::vector<std::string>()) {
        if (name != path.name() && name.find(path.name()) != std::string::npos) {
            hazard("leak", "a file that is opened for reading gets another beside it",
                   {{"problem", "beside_input"}, {"path", name}});
        }
    }
    CHECKED(MPI_File_close(&file));
}

CASE(FileModes, DeleteOnCloseAndExclusiveCreation, on_files()) {
    const ScratchPath path(world());
    constexpr int creates = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR;
    MPI_File file = MPI_FILE_NULL;
    MPI_File again = MPI_FILE_NULL;
    expect_library_to_complain();
    CHECKED(MPI_File_open(world(), path.c_str(), creates | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    note_back_end_of(file);
    EXPECT_TRUE(exists(path)) << finding_mark << "the file was not made";
    EXPECT_NE(RETURNED(MPI_File_open(world(), path.c_str(), creates, MPI_INFO_NULL, &again)), MPI_SUCCESS)
        << finding_mark << "MPI_MODE_EXCL opens a file that is there";
    CHECKED(MPI_File_close(&file));
    EXPECT_FALSE(exists(path)) << finding_mark << "the file is still there after its close";
    EXPECT_NE(RETURNED(MPI_File_delete(path.c_str(), MPI_INFO_NULL)), MPI_SUCCESS)
        << finding_mark << "MPI_File_delete succeeds on a file that is not there";
}

CASE(TwoFiles, OneIsSyncedWhileTheOtherHasARequest, on_files()) {
    const ScratchPath paths[] = {ScratchPath(world()), ScratchPath(world())};
    const File busy(world(), paths[0].c_str());
    const File idle(world(), paths[1].c_str());
    const FileWord word = word_of(world_rank(), 0);
    MPI_Request request = MPI_REQUEST_NULL;
    CHECKED(MPI_File_iwrite_at(busy, MPI_Offset{8} * world_rank(), &word, 1, MPI_UINT64_T, &request));
    if (const int code = RETURNED(MPI_File_sync(idle)); code != MPI_SUCCESS) {
        fail("error", "MPI_File_sync failed: ", {{"problem", "other_files_request"}, error_fact(code)},
             error_text(code));
    }
    CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

}  // namespace
}  // namespace harness::files
