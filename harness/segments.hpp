// What the kernel says about this process's shared memory. It proves sharing without comparing data.
#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace harness {

struct Segment {
    std::string device;
    unsigned long inode = 0;  // for System V, the segment's identifier
    std::string path;

    bool is_sysv() const { return path.rfind("/SYSV", 0) == 0; }
    // Open MPI's name for this kind of segment: "mmap", "posix" or "sysv".
    std::string shmem_component() const;

    bool operator<(const Segment& other) const {
        return std::tie(device, inode) < std::tie(other.device, other.inode);
    }
};

using Segments = std::set<Segment>;

// The writable shared mappings of this process, without the harness's own.
Segments mapped_segments();

Segments operator-(const Segments& after, const Segments& before);

// The descriptors that are open on a window's or a BTL's backing file.
std::map<int, std::string> segment_descriptors();

bool is_btl_segment(const std::string& path);

// A line of the injector's ledger.
struct Creation {
    int process;
    unsigned mode;
    std::string path;
};

// The segments that this process has created in /dev/shm or System V.
std::vector<Creation> created_segments();

// Ends the case as unsupported unless both memory and /dev/shm can hold this much. Collective. Launches take
// turns for as long as the result lives, so that none finds the memory taken by another.
using Turn = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
[[nodiscard]] Turn require_memory(std::size_t bytes);

std::vector<std::string> names_in(const std::string& directory);

}  // namespace harness
