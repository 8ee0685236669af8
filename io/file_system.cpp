// The file system under test can do what MPI-IO and HDF5 need of it. No MPI call touches these files.
#include <fcntl.h>
#include <unistd.h>

#include "harness.hpp"

namespace harness {
namespace {

struct FileSystemFeature {
    const char* name;
    const char* words;
};

class FileSystem : public Topic<FileSystemFeature> {};

CASE_P(FileSystem, Supports, Needs().ranks(2)) {
    if (const std::string refusal = refusal_of(parameter().words); !refusal.empty()) {
        hazard("error", text("the file system does not support ", parameter().words, ": ", refusal),
               {{"problem", "unfit_file_system"}});
    }
}

PARAMETERS(FileSystem, one_of(FileSystemFeature{"random_writes", "random writes"},
                              FileSystemFeature{"locks", "locks"}, FileSystemFeature{"sync", "sync"}));

// Each rank opens the file, and the first then has its turn before the others.
void with_a_shared_file(const std::function<void(int descriptor)>& first,
                        const std::function<void(int)>& others) {
    const ScratchPath path(world());
    int descriptor = world_rank() == 0 ? open(path.c_str(), O_RDWR | O_CREAT, 0600) : -1;
    world().barrier();
    descriptor = world_rank() == 0 ? descriptor : open(path.c_str(), O_RDWR);
    if (world().any(descriptor < 0 || lseek(descriptor, 0, SEEK_END) != 0)) {
        broken("the ranks do not all see the new file");
    }
    if (world_rank() == 0) {
        first(descriptor);
    }
    world().barrier();
    if (world_rank() != 0) {
        others(descriptor);
    }
    world().barrier();
    close(descriptor);
}

bool lock_first_byte(int descriptor) {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_len = 1;
    return fcntl(descriptor, F_SETLK, &range) == 0;
}

CASE(SharedFileSystem, HoldsALockAgainstEveryRank, Needs().ranks(4)) {
    with_a_shared_file(lock_first_byte, [](int descriptor) {
        if (lock_first_byte(descriptor)) {
            hazard("wrong data", text("rank ", world_rank(), " gets a lock that rank 0 holds"),
                   {{"problem", "local_lock"}});
        }
    });
}

CASE(SharedFileSystem, ShowsEveryRankTheNewSize, Needs().ranks(4)) {
    const auto extend = [](int descriptor) {
        if (pwrite(descriptor, "data", 4, 0) != 4 || fsync(descriptor) != 0) {
            broken("the file cannot be written");
        }
    };
    with_a_shared_file(extend, [](int descriptor) {
        if (const off_t size = lseek(descriptor, 0, SEEK_END); size != 4) {
            hazard("wrong data",
                   text("rank ", world_rank(), " finds ", size, " bytes after rank 0 has synced 4"),
                   {{"problem", "cached_size"}});
        }
    });
}

}  // namespace
}  // namespace harness
