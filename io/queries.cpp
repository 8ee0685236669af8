// What an open file says about itself.
#include <unistd.h>

#include "writing.hpp"

namespace harness {
namespace {

CASE(FileObject, HasItsModeGroupAndAtomicity, Needs().ranks(4).across("io").full()) {
    const Communicator reversed = world().split(0, -world_rank());
    const ScratchPath path(world());
    const File file(reversed, path.c_str());
    int mode = 0;
    CHECKED(MPI_File_get_amode(file, &mode));
    EXPECT_EQ(mode, MPI_MODE_CREATE | MPI_MODE_RDWR) << finding_mark << "the file has another mode";

    MPI_Group group = MPI_GROUP_NULL;
    int likeness = MPI_UNEQUAL;
    CHECKED(MPI_File_get_group(file, &group));
    CHECKED(MPI_Group_compare(group, Group(world(), {3, 2, 1, 0}), &likeness));
    CHECKED(MPI_Group_free(&group));
    EXPECT_EQ(likeness, MPI_IDENT) << finding_mark << "the file's group is not its communicator's";

    for (const int wanted : {1, 0}) {
        int is_atomic = -1;
        CHECKED(MPI_File_set_atomicity(file, wanted));
        CHECKED(MPI_File_set_info(file, Info("cb_buffer_size", "4096")));
        CHECKED(MPI_File_get_atomicity(file, &is_atomic));
        EXPECT_EQ(is_atomic, wanted) << finding_mark << "the file is not in the mode that was set";
    }
    MPI_Info hints = MPI_INFO_NULL;
    CHECKED(MPI_File_get_info(file, &hints));
    CHECKED(MPI_Info_free(&hints));
}

// Each new view begins where the shared pointer is. The path is relative, and the folder is left at once.
CASE(SequentialFile, GoesOnInEachView, Needs().ranks(4).across("io").taints().full()) {
    constexpr Interleaving layout{"", 3, 2};
    const ScratchPath path(world());
    const std::vector<FileWord> words = words_of(world_rank(), layout.words_per_rank());
    const std::unique_ptr<char, void (*)(void*)> home(getcwd(nullptr, 0), std::free);
    Goal::required("the folder cannot be entered").reach_if(chdir(io_directory().c_str()) == 0);
    MPI_File file = MPI_FILE_NULL;
    CHECKED(MPI_File_open(world(), path.name().c_str(),
                          MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file));
    Goal::required("the folder cannot be left").reach_if(chdir(home.get()) == 0);
    note_back_end_of(file);
    for (std::size_t first = 0; first < words.size(); first += layout.block) {
        CHECKED(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_UINT64_T, MPI_UINT64_T, "native",
                                  MPI_INFO_NULL));
        CHECKED(MPI_File_write_ordered(file, &words[first], layout.block, MPI_UINT64_T, MPI_STATUS_IGNORE));
    }
    CHECKED(MPI_File_close(&file));
    expect_no_difference(world(), [&] { return layout.difference_in_file(path.c_str(), world_size()); });
}

}  // namespace
}  // namespace harness
