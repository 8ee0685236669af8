#include "file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <random>

#include "job.hpp"

namespace harness {
namespace {

// ompio names a semaphore of the whole node after the file, so no other launch may have the same name.
std::string unique_name(const Communicator& communicator) {
    std::random_device random;
    return communicator.gather_all(text("file-", random(), '-', random())).at(0);
}

// On such a file system a failure would be no fault of the MPI's. The cases of FileSystem report it.
void require_a_fit_file_system(const Communicator& communicator) {
    static const bool is_unfit =
        std::getenv("RMAGUARD_IO_DIR") != nullptr &&
        !(refusal_of("random writes") + refusal_of("locks") + refusal_of("sync")).empty();
    if (communicator.any(is_unfit)) {
        unsupported("the file system lacks what MPI-IO needs");
    }
    static bool needs_no_look = std::getenv("RMAGUARD_IO_DIR") == nullptr || !is_spread();
    if (communicator.any(!needs_no_look) && communicator.any(misses_a_new_size(communicator))) {
        unsupported("the hosts do not see each other's synced writes to a file that they have open");
    }
    needs_no_look = needs_no_look || communicator.size() == world().size();
}

std::string describe_word(FileWord word) {
    constexpr FileWord most_ranks = 4096;
    const FileWord writer = word >> 48U;
    return word == 0 ? "zeros"
           : writer == 0 || writer > most_ranks
               ? "junk"
               : text("word ", word - (writer << 48U), " of rank ", writer - 1);
}

std::string failure_of(const char* call) { return text(call, " fails: ", std::strerror(errno)); }

std::string try_random_writes(int descriptor) {
    constexpr off_t far = 1 << 20;
    for (const auto& [offset, bytes] :
         {std::pair<off_t, const char*>{far, "far."}, {0, "????"}, {0, "near"}}) {
        if (pwrite(descriptor, bytes, 4, offset) != 4) {
            return failure_of("a write out of order");
        }
    }
    char both[9] = {};
    if (pread(descriptor, both, 4, 0) != 4 || pread(descriptor, both + 4, 4, far) != 4) {
        return failure_of("a read of a file that is being written");
    }
    if (std::strcmp(both, "nearfar.") != 0) {
        return "writes out of order are lost";
    }
    return ftruncate(descriptor, far) == 0 ? "" : failure_of("ftruncate");
}

std::string try_locks(int descriptor) {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_len = 4;
    return fcntl(descriptor, F_SETLK, &range) == 0 ? "" : failure_of("fcntl(F_SETLK)");
}

std::string try_sync(int descriptor) {
    if (write(descriptor, "data", 4) != 4) {
        return failure_of("a write");
    }
    return fsync(descriptor) == 0 ? "" : failure_of("fsync");
}

// Whether `question` holds on this rank for a new file, after the first rank has done `action` on it.
bool holds_after_first_rank(const Communicator& communicator, bool (*action)(int), bool (*question)(int)) {
    const std::string path = io_directory() + '/' + unique_name(communicator);
    const bool is_first = communicator.rank() == 0;
    int descriptor = is_first ? open(path.c_str(), O_RDWR | O_CREAT, 0600) : -1;
    communicator.barrier();
    descriptor = is_first ? descriptor : open(path.c_str(), O_RDWR);
    if (communicator.any(descriptor < 0 || lseek(descriptor, 0, SEEK_END) != 0)) {
        broken("the ranks do not all see a new file");
    }
    if (communicator.any(is_first && !action(descriptor))) {
        unsupported("the file system lacks what MPI-IO needs");
    }
    const bool holds = !is_first && question(descriptor);
    communicator.barrier();
    close(descriptor);
    if (is_first) {
        unlink(path.c_str());
    }
    return holds;
}

}  // namespace

std::string io_directory() {
    const char* chosen = std::getenv("RMAGUARD_IO_DIR");
    return chosen != nullptr ? chosen : scratch_directory();
}

ScratchPath::ScratchPath(const Communicator& communicator)
    : ScratchPath(communicator, unique_name(communicator)) {}

ScratchPath::ScratchPath(const Communicator& communicator, std::string name)
    : communicator_(communicator), name_(std::move(name)), path_(io_directory() + '/' + name_) {
    require_a_fit_file_system(communicator);
}

ScratchPath::~ScratchPath() {
    communicator_.barrier();
    if (communicator_.rank() == 0) {
        unlink(c_str());
    }
}

File::File(const Communicator& communicator, const char* path) {
    CHECKED(MPI_File_open(communicator, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle_));
    note_back_end_of(handle_);
}

File::~File() {
    if (handle_ != MPI_FILE_NULL) {
        CHECKED(MPI_File_close(&handle_));
    }
}

int File::close() {
    const int code = RETURNED(MPI_File_close(&handle_));
    handle_ = MPI_FILE_NULL;
    return code;
}

std::vector<FileWord> words_of(int rank, std::size_t count) {
    std::vector<FileWord> words(count);
    for (std::size_t index = 0; index < count; ++index) {
        words[index] = word_of(rank, index);
    }
    return words;
}

std::string difference_in(const char* path, std::uint64_t count,
                          const std::function<FileWord(std::uint64_t place)>& expected) {
    std::ifstream file(path, std::ios::binary);
    std::vector<FileWord> piece(1 << 16);
    std::uint64_t bytes = 0;
    while (file) {
        step("reading the file without MPI");
        file.read(reinterpret_cast<char*>(piece.data()), static_cast<long>(piece.size() * sizeof(FileWord)));
        const std::uint64_t first = bytes / sizeof(FileWord);
        bytes += file.gcount();
        for (std::uint64_t place = first; place < std::min(bytes / sizeof(FileWord), count); ++place) {
            if (piece[place - first] != expected(place)) {
                return text("byte ", place * sizeof(FileWord), " of the file has ",
                            describe_word(piece[place - first]), " in place of ",
                            describe_word(expected(place)));
            }
        }
    }
    const std::uint64_t wanted = count * sizeof(FileWord);
    return bytes == wanted ? "" : text("the file has ", bytes, " bytes in place of ", wanted);
}

void store_words(const char* path, std::uint64_t first, const std::vector<FileWord>& words) {
    const int descriptor = open(path, O_WRONLY | O_CREAT, 0600);
    const auto bytes = static_cast<ssize_t>(words.size() * sizeof(FileWord));
    if (pwrite(descriptor, words.data(), bytes, static_cast<off_t>(first * sizeof(FileWord))) != bytes ||
        close(descriptor) != 0) {
        broken(failure_of("a write without MPI"));
    }
}

std::vector<FileWord> stored_words(const char* path, std::uint64_t first, std::size_t count) {
    std::vector<FileWord> words(count);
    std::ifstream(path, std::ios::binary)
        .seekg(static_cast<long>(first * sizeof(FileWord)))
        .read(reinterpret_cast<char*>(words.data()), static_cast<long>(count * sizeof(FileWord)));
    return words;
}

bool shares_a_lock(const Communicator& communicator) {
    const auto locks = [](int descriptor) { return try_locks(descriptor).empty(); };
    return holds_after_first_rank(communicator, locks, locks);
}

bool misses_a_new_size(const Communicator& communicator) {
    return holds_after_first_rank(
        communicator, [](int descriptor) { return try_sync(descriptor).empty(); },
        [](int descriptor) { return lseek(descriptor, 0, SEEK_END) == 0; });
}

std::string refusal_of(const std::string& feature) {
    std::string path = io_directory() + "/probe-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor < 0) {
        return failure_of("making a file");
    }
    std::string refusal = feature == "locks"  ? try_locks(descriptor)
                          : feature == "sync" ? try_sync(descriptor)
                                              : try_random_writes(descriptor);
    if (close(descriptor) != 0 && refusal.empty()) {
        refusal = failure_of("close");
    }
    unlink(path.c_str());
    return refusal;
}

}  // namespace harness
