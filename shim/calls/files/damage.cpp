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

// Of a few bytes, or 0 if they are all zeros or lie past the end.
std::uint64_t digest_at(int descriptor, std::int64_t place) {
    char bytes[64] = {};
    syscall(SYS_pread64, descriptor, bytes, sizeof bytes, place);
    return std::count(bytes, std::end(bytes), 0) < 64 ? Digest().add(bytes, sizeof bytes).value() : 0;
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

// A sieve makes good only what it writes again as it was, or goes on with.
void Loss::note_write(Span written, std::int64_t asked_end, bool is_sieved) {
    const auto is_for = [&](Span part) { return written.first == part.first && asked_end == part.end; };
    if (is_scattered) {
        scattered_bytes -= missing.within(written).size();
        missing = scattered_bytes > 0 ? missing : Span{};
    } else if (is_sieved && !is_for(span) && !is_for(missing)) {
        return;
    } else if (written.first <= missing.first) {
        missing.first = std::max(missing.first, written.end);
    } else if (written.end >= missing.end) {
        missing.end = std::min(missing.end, written.first);
    }
}

void DamagedFile::identify(const File& file) {
    identity = {};
    std::fill(samples, std::end(samples), Sample{});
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

bool DamagedFile::is_at(const char* place) const {
    struct stat now {};
    return kernel::status(place, now) && kernel::is_same_file(now, identity) &&
           (generation == 0 || generation == generation_of(place));
}

bool DamagedFile::is_below(const Text& folder, int depth, int& names_left) {
    const int listing = kernel::open(folder.c_str(), O_RDONLY | O_DIRECTORY);
    alignas(dirent64) char items[2048];
    bool found = false;
    for (long size = 0;
         !found && names_left > 0 && (size = syscall(SYS_getdents64, listing, items, sizeof items)) > 0;) {
        for (const char* item = items; !found && item < items + size; --names_left) {
            const auto* const entry = reinterpret_cast<const dirent64*>(item);
            item += entry->d_reclen;
            Text inner;
            inner << folder.c_str() << "/" << entry->d_name;
            if (entry->d_ino == identity.st_ino && is_at(inner.c_str())) {
                copy(inner, path);
                found = true;
            } else if (depth > 0 && entry->d_name[0] != '.' &&
                       (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)) {
                found = is_below(inner, depth - 1, names_left);
            }
        }
    }
    kernel::close(listing);
    return found;
}

bool DamagedFile::is_still_there() {
    const auto folder_of = [](std::string_view whole) {
        return std::string_view(whole.data(),
                                std::max<std::size_t>(whole.size() - name_in(whole).size(), 1) - 1);
    };
    int names_left = 20'000;
    return is_at(path) || is_below(Text() << folder_of(path), 1, names_left) ||
           is_below(Text() << folder_of(folder_of(path)), 1, names_left);
}

// The library is closing a descriptor of the file, so the process loses its locks on it anyway.
void DamagedFile::take_samples(std::int64_t size, std::int64_t first_loss) {
    const int descriptor = kernel::open(path, O_RDONLY);
    for (Sample& sample : samples) {
        sample.place = &sample == samples
                           ? first_loss
                           : size / static_cast<std::int64_t>(std::size(samples)) * (&sample - samples - 1);
        sample.digest = digest_at(descriptor, sample.place);
    }
    kernel::close(descriptor);
}

bool DamagedFile::is_written_anew(int descriptor) const {
    const auto had_data = [](const Sample& sample) { return sample.digest != 0; };
    return descriptor >= 0 && std::count_if(samples, std::end(samples), had_data) > 1 &&
           std::none_of(samples, std::end(samples), [&](const Sample& sample) {
               return had_data(sample) && digest_at(descriptor, sample.place) == sample.digest;
           });
}

// Another process may have cut the file, have written the same data, have filled what lay past its end, or
// have written it all anew.
bool DamagedFile::lacks(const Loss& loss) const {
    struct stat now {};
    if (kernel::status(path, now) && now.st_size < loss.greatest_size && now.st_size <= loss.missing.first) {
        return false;
    }
    const int descriptor = kernel::open(path, O_RDONLY);
    Digest found;
    const auto add = [&](const char* bytes, long size) { return found.add(bytes, size), true; };
    const auto has_data = [](const char* bytes, long size) {
        return std::count(bytes, bytes + size, 0) < size;
    };
    const bool is_repaired =
        (loss.digest != 0 && all_pages_of(descriptor, loss.span, add) && found.value() == loss.digest) ||
        (!loss.is_scattered &&
         ((loss.missing.first >= loss.size_at_close && all_pages_of(descriptor, loss.missing, has_data)) ||
          is_written_anew(descriptor)));
    kernel::close(descriptor);
    return !is_repaired;
}

}  // namespace shim
