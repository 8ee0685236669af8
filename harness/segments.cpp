#include "segments.hpp"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <iterator>

#include "communicator.hpp"

namespace harness {
namespace {

bool contains(const std::string& text, const char* piece) { return text.find(piece) != std::string::npos; }

std::string without_deleted_mark(std::string path) {
    path.erase(std::min(path.rfind(" (deleted)"), path.size()));
    return path;
}

}  // namespace

std::string Segment::shmem_component() const {
    if (is_sysv()) {
        return "sysv";
    }
    return contains(path, "/dev/shm/open_mpi.") ? "posix" : "mmap";
}

Segments mapped_segments() {
    Segments segments;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (!contains(line, " rw-s ") || contains(line, "/reports/step.")) {
            continue;
        }
        std::istringstream fields(line);
        std::string skipped;
        Segment segment;
        fields >> skipped >> skipped >> skipped >> segment.device >> segment.inode >> std::ws;
        std::getline(fields, segment.path);
        segment.path = without_deleted_mark(segment.path);
        // A device such as a network card's is mapped by every rank, and is no segment.
        if (segment.path.rfind("/dev/", 0) != 0 || contains(segment.path, "/dev/shm/") ||
            segment.path == "/dev/zero") {
            segments.insert(segment);
        }
    }
    return segments;
}

Segments operator-(const Segments& after, const Segments& before) {
    Segments added;
    std::set_difference(after.begin(), after.end(), before.begin(), before.end(),
                        std::inserter(added, added.end()));
    return added;
}

bool is_btl_segment(const std::string& path) {
    return contains(path, "/vader_segment.") || contains(path, "/sm_segment.");
}

std::map<int, std::string> segment_descriptors() {
    std::map<int, std::string> descriptors;
    for (const std::string& number : names_in("/proc/self/fd")) {
        char target[PATH_MAX] = {};
        const std::string link = "/proc/self/fd/" + number;
        struct stat status {};
        // An empty file is no segment: shmem/posix keeps one open from its test of shm_open.
        if (readlink(link.c_str(), target, sizeof target - 1) <= 0 || stat(link.c_str(), &status) != 0 ||
            status.st_size == 0) {
            continue;
        }
        const std::string path = without_deleted_mark(target);
        if (is_btl_segment(path) || contains(path, "/osc_") || contains(path, "/open_mpi.") ||
            contains(path, "/mpich_shar_")) {
            descriptors.emplace(std::stoi(number), path);
        }
    }
    return descriptors;
}

std::vector<Creation> created_segments() {
    std::vector<Creation> creations;
    std::ifstream ledger(reports_directory() + "/ledger");
    std::string skipped;
    Creation creation{};
    while (ledger >> skipped >> std::dec >> creation.process >> skipped >> std::oct >> creation.mode >>
               std::ws &&
           std::getline(ledger, creation.path)) {
        if (creation.process == getpid()) {
            creations.push_back(creation);
        }
    }
    return creations;
}

Turn require_memory(std::size_t bytes) {
    const LongStep waiting;
    Turn turn(world_rank() == 0 ? std::fopen("/proc/self/exe", "re") : nullptr, std::fclose);
    const auto is_anothers = [&] {
        return turn && flock(fileno(turn.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    };
    for (int tenths = 0; tenths < 3000 && world().any(is_anothers()); ++tenths) {
        usleep(100'000);
    }
    std::size_t kibibytes = 0;
    std::ifstream memory("/proc/meminfo");
    for (std::string key; memory >> key >> kibibytes && key != "MemAvailable:";) {
        memory >> key;
    }
    struct statvfs space {};
    const bool has_room = statvfs("/dev/shm", &space) == 0 && space.f_bavail * space.f_frsize > bytes;
    if (world().any(!has_room || kibibytes * 1024 < bytes * 2)) {
        unsupported(text("this machine has no ", bytes >> 30U, " GiB to spare in memory and /dev/shm"));
    }
    return turn;
}

std::vector<std::string> names_in(const std::string& directory) {
    std::vector<std::string> names;
    if (DIR* listing = opendir(directory.c_str())) {
        while (const dirent* entry = readdir(listing)) {
            const std::string name = entry->d_name;
            if (name != "." && name != "..") {
                names.push_back(name);
            }
        }
        closedir(listing);
    }
    return names;
}

}  // namespace harness
