// Private mount and IPC namespaces for a stage, so that its jobs can fill /dev/shm, plant names and leak.
#pragma once

#include <cstddef>
#include <string>

#include "journal.hpp"

namespace harness {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

// Ends the case as unsupported where there are no user namespaces. There is no way back out.
class Sandbox : Uncopied {
public:
    explicit Sandbox(std::size_t dev_shm_size = 256 * mebibyte);
    // Empties the scratch directory: the case has said what it minds.
    ~Sandbox();

    // A small file system of its own below the scratch directory.
    std::string mount_directory(std::size_t size, bool read_only = false);

    // These wait for every process, and then report what is left as a leak.
    void expect_no_segments() const;
    void expect_no_temporary_files() const;

private:
    std::string mounted_;
};

}  // namespace harness
