#include "files/damage.hpp"

#include <dirent.h>

#include <cstring>

#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

std::uint64_t generation_of(const char* path) {
    struct {
        unsigned size = MAX_HANDLE_SZ;
        int type = 0;
        unsigned char bytes[MAX_HANDLE_SZ] = {};
    } handle;
    int mount = 0;
    return syscall(SYS_name_to_handle_at, AT_FDCWD, path, &handle, &mount, AT_SYMLINK_FOLLOW) == 0
               ? Digest().add(&handle, sizeof handle).value()
               : 0;
}

void copy(const Text& text, char (&path)[PATH_MAX]) { std::memcpy(path, text.c_str(), text.size() + 1); }

bool read_path_of(int descriptor, char (&path)[PATH_MAX]) {
    Text link;
    descriptor == AT_FDCWD ? link << "/proc/self/cwd"
                           : link << "/proc/self/fd/" << static_cast<std::uint64_t>(descriptor);
    const long length = syscall(SYS_readlinkat, AT_FDCWD, link.c_str(), path, sizeof path - 1);
    path[std::max(length, 0L)] = '\0';
    return length > 0;
}

// Calls `visit(bytes, size)` for each page, while that gives true. False if the file ends before.
template <typename Visit>
bool all_pages_of(int descriptor, Span span, Visit visit) {
    char bytes[4096];
    long size = 0;
    while (span.size() > 0 &&
           (size = syscall(SYS_pread64, descriptor, bytes, std::min<std::int64_t>(sizeof bytes, span.size()),
                           span.first)) > 0 &&
           visit(bytes, size)) {
        span.first += size;
    }
    return span.size() == 0;
}

}  // namespace

Digest& Digest::add(const void* bytes, std::size_t size) {
    const auto* next = static_cast<const unsigned char*>(bytes);
    for (const unsigned char* const end = next + size; next != end;) {
        const bool takes_a_word = size_ % sizeof word_ == 0 && end - next >= std::ptrdiff_t{sizeof word_};
        const std::size_t taken = takes_a_word ? sizeof word_ : 1;
        takes_a_word ? std::memcpy(&word_, next, sizeof word_)
                     : std::memcpy(reinterpret_cast<char*>(&word_) + size_ % sizeof word_, next, 1);
        next += taken;
        if ((size_ += taken) % sizeof word_ == 0) {
            sum_ = ((sum_ << 29U | sum_ >> 35U) ^ word_) * 0x9e3779b97f4a7c15 + 1;
            word_ = 0;
        }
    }
    return *this;
}

void Loss::note_write(Span written, bool is_sieved) {
    if (is_scattered) {
        scattered_bytes -= missing.within(written).size();
        missing = scattered_bytes > 0 ? missing : Span{};
    } else if (is_sieved && (written.first != span.first || written.end != span.end)) {
        return;
    } else if (written.first <= missing.first) {
        missing.first = std::max(missing.first, written.end);
    } else if (written.end >= missing.end) {
        missing.end = std::min(missing.end, written.first);
    }
}

void DamagedFile::identify(const File& file) {
    identity = {};
    if (!kernel::status(file.descriptor(), identity) || !read_path_of(file.descriptor(), path)) {
        copy(Text() << file.name(), path);
        // ROMIO takes what stands before a colon for the name of a file system.
        if (const char* colon = std::strchr(path, ':'); !kernel::status(path, identity) && colon != nullptr) {
            const std::string_view before(path, colon - path);
            Text plain;
            plain << std::string_view(path, colon[1] == '/' ? 0 : before.size() - name_in(before).size());
            copy(plain << colon + 1, path);
            kernel::status(path, identity);
        }
    }
    generation = generation_of(path);
}

void DamagedFile::follow_move(int folder, const char* new_path) {
    char start[PATH_MAX];
    Text whole;
    whole << (new_path[0] != '/' && read_path_of(folder, start) ? start : "") << "/" << new_path;
    if (struct stat now{}; kernel::status(whole.c_str(), now) && kernel::is_same_file(now, identity)) {
        copy(whole, path);
    }
}

bool DamagedFile::is_still_there() {
    const auto is_at = [&](const char* place) {
        struct stat now {};
        return kernel::status(place, now) && kernel::is_same_file(now, identity) &&
               (generation == 0 || generation == generation_of(place));
    };
    if (is_at(path)) {
        return true;
    }
    Text folder;
    folder << std::string_view(path, std::strlen(path) - name_in(path).size());
    const int listing = kernel::open(folder.c_str(), O_RDONLY | O_DIRECTORY);
    alignas(dirent64) char items[2048];
    bool found = false;
    for (long size = 0; !found && (size = syscall(SYS_getdents64, listing, items, sizeof items)) > 0;) {
        for (const char* item = items; !found && item < items + size;) {
            const auto* const entry = reinterpret_cast<const dirent64*>(item);
            if (Text renamed = folder;
                entry->d_ino == identity.st_ino && is_at((renamed << entry->d_name).c_str())) {
                copy(renamed, path);
                found = true;
            }
            item += entry->d_reclen;
        }
    }
    kernel::close(listing);
    return found;
}

// Another process may have cut the file, have written the same data, or have filled what lay past its end.
bool DamagedFile::lacks(const Loss& loss) const {
    struct stat now {};
    if (kernel::status(path, now) && now.st_size < loss.greatest_size && now.st_size <= loss.missing.first) {
        return false;
    }
    const int descriptor = loss.is_scattered ? -1 : kernel::open(path, O_RDONLY);
    Digest found;
    const auto add = [&](const char* bytes, long size) { return found.add(bytes, size), true; };
    const auto has_data = [](const char* bytes, long size) {
        return std::count(bytes, bytes + size, 0) < size;
    };
    const bool is_repaired =
        (loss.digest != 0 && all_pages_of(descriptor, loss.span, add) && found.value() == loss.digest) ||
        (loss.missing.first >= loss.size_at_close && all_pages_of(descriptor, loss.missing, has_data));
    kernel::close(descriptor);
    return !is_repaired;
}

}  // namespace shim
