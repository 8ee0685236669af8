// The file system under test can do what MPI-IO and HDF5 need of it. No MPI call touches these files.
#include "harness.hpp"

namespace harness {
namespace {

struct FileSystemFeature {
    const char* name;
    const char* words;
};

TOPIC(FileSystem, one_of(FileSystemFeature{"random_writes", "random writes"},
                         FileSystemFeature{"locks", "locks"}, FileSystemFeature{"sync", "sync"}));

CASE_P(FileSystem, Supports, Needs().ranks(2)) {
    if (const std::string refusal = refusal_of(parameter().words); !refusal.empty()) {
        hazard("error", text("the file system does not support ", parameter().words, ": ", refusal),
               {{"problem", "unfit_file_system"}});
    }
}

CASE(SharedFileSystem, HoldsALockAgainstEveryRank, Needs().ranks(4)) {
    if (shares_a_lock(world())) {
        hazard("wrong data", text("rank ", world_rank(), " gets a lock that rank 0 holds"),
               {{"problem", "local_lock"}});
    }
}

CASE(SharedFileSystem, ShowsEveryRankTheNewSize, Needs().ranks(4)) {
    if (misses_a_new_size(world())) {
        hazard("wrong data", text("rank ", world_rank(), " does not see what rank 0 has appended and synced"),
               {{"problem", "cached_size"}});
    }
}

}  // namespace
}  // namespace harness
