// A file that has lost data, and how to tell later whether that is still missing.
#pragma once

#include <sys/stat.h>
#include <sys/uio.h>

#include "files/file.hpp"

namespace shim {

// Of a run of bytes, whatever pieces it comes in. It is not proof against malice.
class Digest {
public:
    Digest& add(const void* bytes, std::size_t size);
    std::uint64_t value() const { return sum_ ^ word_ ^ size_; }

private:
    std::uint64_t sum_ = 0;
    std::uint64_t word_ = 0;
    std::uint64_t size_ = 0;
};

struct Loss {
    Span span;
    std::uint64_t digest;  // of what the span should hold, or 0
    Span missing;

    // After a failed sync or close: so many bytes, anywhere in `missing`.
    bool is_scattered;
    std::int64_t scattered_bytes;

    // Of the file.
    std::int64_t greatest_size = 0;
    std::int64_t size_at_close = INT64_MAX;

    bool is_made_good() const { return missing.size() == 0; }
    void note_write(Span written, std::int64_t asked_end, bool is_sieved);
};

// To hold the file open would take a descriptor, and keep its room when the program removes it to make some.
struct DamagedFile {
    struct stat identity;
    std::uint64_t generation;  // tells it from a later file with the same inode, where the file system can
    char path[PATH_MAX];

    // What it held at the close.
    struct Sample {
        std::int64_t place;
        std::uint64_t digest;
    } samples[16];

    // Without a descriptor it goes by the file's name.
    void identify(const File& file);
    void follow_move(int folder, const char* new_path);

    // One that another process has renamed is looked for in its folder, and in those around it.
    bool is_still_there();

    void take_samples(std::int64_t size, std::int64_t first_loss);

    // It opens the file, which drops the process's locks on it, and so is for the exit.
    bool lacks(const Loss& loss) const;

private:
    bool is_at(const char* place) const;
    bool is_below(const Text& folder, int depth, int& names_left);
    bool is_written_anew(int descriptor) const;
};

}  // namespace shim
