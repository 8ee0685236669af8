// Files for the cases of MPI-IO.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "communicator.hpp"
#include "files/back_end.hpp"

namespace harness {

// A new name in the directory under test, the same on all ranks of the communicator, and removed at the end.
class ScratchPath : Uncopied {
public:
    explicit ScratchPath(const Communicator& communicator);
    ScratchPath(const Communicator& communicator, std::string name);
    ~ScratchPath();

    const std::string& name() const { return name_; }
    const char* c_str() const { return path_.c_str(); }

private:
    const Communicator& communicator_;
    std::string name_;
    std::string path_;
};

// The folder of `check --io-dir`, or else the launch's TMPDIR.
std::string io_directory();

// Made for reading and writing. Errors on it return.
class File : Uncopied {
public:
    File(const Communicator& communicator, const char* path);
    ~File();

    operator MPI_File() const { return handle_; }
    // Gives the error code.
    int close();

private:
    MPI_File handle_ = MPI_FILE_NULL;
};

// A word of a file says who wrote it, and which of that rank's words it is. None is zero.
using FileWord = std::uint64_t;
inline FileWord word_of(int rank, std::uint64_t index) { return FileWord(rank + 1) << 48U | index; }
std::vector<FileWord> words_of(int rank, std::size_t count);

// Reads a file without MPI. Says how it differs from `count` words of `expected`, or nothing.
std::string difference_in(const char* path, std::uint64_t count,
                          const std::function<FileWord(std::uint64_t place)>& expected);

// Without MPI, from the word `first` on. What lies past the end reads as zeros.
void store_words(const char* path, std::uint64_t first, const std::vector<FileWord>& words);
std::vector<FileWord> stored_words(const char* path, std::uint64_t first, std::size_t count);

// Whether this rank gets a lock that the first holds. It is collective.
bool shares_a_lock(const Communicator& communicator);

// Whether this rank goes by a cached size of a file that the first has extended. It is collective.
bool misses_a_new_size(const Communicator& communicator);

// Why the file system cannot do one of "random writes", "locks" and "sync"; empty if it can.
std::string refusal_of(const std::string& feature);

}  // namespace harness
