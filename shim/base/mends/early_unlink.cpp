// Removes a BTL segment's name in `/dev/shm` once every local rank has attached it. It needs `mpirun`, which
// says how many there are, and does nothing while some rank has not attached, as under `pml=ucx`.
//
// A BTL segment needs its name only until every rank of the node has attached it, yet keeps it to the end,
// and so outlives a job that is killed. Its creator appends a roll to the file, behind the mapped part: a
// byte per local rank, and a seal. Each rank signs after it has attached, and the last to sign removes the
// name. If some rank has no shim, or never attaches, the roll stays open and nothing changes.
#include <sys/file.h>
#include <sys/resource.h>

#include <cstdlib>
#include <cstring>

#include "base/mends.hpp"
#include "base/segment.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "early-unlink";
constexpr std::string_view seal = "rmaguard roll 1";
constexpr std::uint64_t most_ranks = 2048;

const void* own_descriptor = nullptr;
struct stat own_file {};
std::uint64_t ranks = 0;
std::uint64_t rank = 0;
std::uint64_t rolls_to_sign = 0;

// The file behind a descriptor, if it is in /dev/shm and may be a BTL's.
bool find_file(const void* descriptor, Text& path) {
    const std::string_view name = name_of_segment(descriptor);
    if (starts_with(name, "/open_mpi.")) {
        path << "/dev/shm" << name;
        return true;
    }
    path << name;
    return starts_with(name, "/dev/shm/") && kind_of(name) == PathKind::btl_segment;
}

bool may_grow_to(std::uint64_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;  // or else SIGXFSZ
}

bool write_at(int file, std::string_view bytes, std::uint64_t offset) {
    return may_grow_to(offset + bytes.size()) &&
           pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
               static_cast<ssize_t>(bytes.size());
}

// Whether the file ends in a sealed roll, which goes to `roll`.
bool read_roll(int file, std::uint64_t start, char* roll) {
    const std::size_t size = ranks + seal.size();
    return pread(file, roll, size, static_cast<off_t>(start)) == static_cast<ssize_t>(size) &&
           std::string_view(roll + ranks, seal.size()) == seal;
}

}  // namespace

void open_roll(const void* descriptor, const char* created_segment) {
    const KeepErrno keep_errno;
    if (kind_of(created_segment) != PathKind::btl_segment || !is_on(mend)) {
        return;
    }
    own_descriptor = nullptr;
    rolls_to_sign = 0;
    // Every launcher of Open MPI 5 speaks PMIx, so an sm segment without it is a singleton's.
    const bool alone = starts_with(name_in(created_segment), "sm_segment.") && getenv("PMIX_RANK") == nullptr;
    ranks = alone ? 1 : number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 0);
    rank = alone ? 0 : number_in("OMPI_COMM_WORLD_LOCAL_RANK", ranks);
    Text path;
    if (rank >= ranks || ranks > most_ranks || !find_file(descriptor, path)) {
        return;
    }
    const int file = kernel::open(path.c_str(), O_RDWR | O_NOFOLLOW);
    if (file < 0) {
        return;
    }
    if (kernel::status(file, own_file) && write_at(file, seal, own_file.st_size + ranks)) {
        own_descriptor = descriptor;
        rolls_to_sign = ranks;
    }
    kernel::close(file);
}

void sign_roll(const void* descriptor) {
    if (rolls_to_sign == 0) {
        return;
    }
    const KeepErrno keep_errno;
    Text path;
    const int file = find_file(descriptor, path) ? kernel::open(path.c_str(), O_RDWR | O_NOFOLLOW) : -1;
    if (file < 0) {
        return;
    }
    struct stat status {};
    char roll[most_ranks + seal.size()];
    const std::uint64_t size = kernel::status(file, status) ? status.st_size : 0;
    const std::uint64_t start = size - ranks - seal.size();
    if (start < size && read_roll(file, start, roll) && roll[rank] == 0 &&
        write_at(file, "x", start + rank)) {
        --rolls_to_sign;
        // Two ranks may both find the roll full, and another job may take the name between their unlinks.
        // Only one of them can cut the roll off.
        if (read_roll(file, start, roll) && std::memchr(roll, 0, ranks) == nullptr &&
            flock(file, LOCK_EX | LOCK_NB) == 0 && read_roll(file, start, roll) &&
            ftruncate(file, static_cast<off_t>(start)) == 0) {
            kernel::unlink(path.c_str());
            log(mend, "removed the name", path.c_str());
        }
    }
    kernel::close(file);
}

bool was_unlinked_early(const void* descriptor) {
    if (descriptor == nullptr || descriptor != own_descriptor) {
        return false;
    }
    const KeepErrno keep_errno;
    own_descriptor = nullptr;
    Text path;
    struct stat now {};
    // By now the name may be another job's.
    return find_file(descriptor, path) &&
           !(kernel::status(path.c_str(), now) && kernel::is_same_file(now, own_file));
}

}  // namespace shim
