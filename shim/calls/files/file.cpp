#include "files/file.hpp"

#include <cstring>

#include "core/head_count.hpp"
#include "runtime/kernel.hpp"
#include "runtime/lines.hpp"
#include "runtime/policy.hpp"

namespace shim {
namespace {

constexpr int no_descriptor = -1;

HandleTable<File> records;
HandleTable<File*> by_handle;
HandleTable<File*> by_descriptor;
std::atomic<Word> open_files{0};

// A HandleTable expects the family's kind of handle, but a file's is an address under both.
Word key_of(MPI_File handle) { return is_open_mpi ? (Word)handle : (Word)handle / alignof(void*); }
Word key_of(Word number) { return (number + 1) << (is_open_mpi ? 6U : 0U); }

const char* without_driver(const char* path) {
    const char* const colon = std::strchr(path, ':');
    const std::string_view prefix(path, colon != nullptr ? colon - path : 0);
    return is_one_of(prefix, "ufs nfs xfs lustre gpfs panfs") ? colon + 1 : path;
}

}  // namespace

File* add_file(MPI_File handle, BackEnd back_end, const char* path, int mode) {
    static std::atomic<Word> opened{0};
    const KeepErrno keep_errno;
    // No key comes twice, but a file gets the bucket, and so the memory, of one that was closed.
    constexpr Word buckets = HandleTable<File>::bucket_count;
    const Word key = key_of(++opened * buckets * buckets + open_files++ % buckets);
    File* const file = records.add(key);
    File** const entry = file != nullptr ? by_handle.add(key_of(handle)) : nullptr;
    if (entry == nullptr) {
        records.remove(key);
        return nullptr;
    }
    file->handle = handle;
    file->back_end = back_end;
    file->mode = mode;
    file->key = key;
    file->descriptor_inside = &no_descriptor;
    // After a close that has failed, only the path leads to the file. An alarm and a policy name it too.
    Text whole;
    const bool needs_whole = (is_open_mpi && file->is_writable()) || is_counting() || has_policy();
    needs_whole ? add_whole_path(whole, back_end == BackEnd::romio ? without_driver(path) : path)
                : void(whole << path);
    file->path = strdup(whole.c_str());
    return *entry = file;
}

File* file_of(MPI_File handle) {
    File** const entry = (Word)handle != 0 ? by_handle.find(key_of(handle)) : nullptr;
    return entry != nullptr ? *entry : nullptr;
}

void withdraw(File& file) {
    by_handle.remove(key_of(file.handle));
    if (file.noted_descriptor > 0) {
        by_descriptor.remove(key_of(file.noted_descriptor));
        --files_with_requests;
    }
    file.noted_descriptor = file.descriptor();
    file.descriptor_inside = reinterpret_cast<const int*>(&file.noted_descriptor);
}

void dispose_of(File& withdrawn) {
    withdrawn.noted_descriptor = no_descriptor;
    std::free(withdrawn.path);
    records.remove(withdrawn.key);
    --open_files;
}

void expect_requests_on(File& file) {
    const int descriptor = file.descriptor();
    if (int none = 0; descriptor > 0 && file.noted_descriptor == none &&
                      file.noted_descriptor.compare_exchange_strong(none, descriptor)) {
        const KeepErrno keep_errno;
        ++files_with_requests;
        if (File** const entry = by_descriptor.add(key_of(descriptor))) {
            *entry = &file;
        }
    }
}

File* file_with_requests_on(int descriptor) {
    File** const entry = descriptor > 0 ? by_descriptor.find(key_of(descriptor)) : nullptr;
    return entry != nullptr ? *entry : nullptr;
}

bool File::is_guarded_on_all_ranks() const { return ranks == 1 || all_are_guarded(duplicate); }

bool has_entry(MPI_Info hints, const char* key, std::string_view value) {
    char found[MPI_MAX_INFO_VAL + 1] = {};  // MPICH takes a value that does not fit for an error.
    int is_there = 0;
    REAL(Info_get)(hints, key, sizeof found - 1, found, &is_there);
    return value == found;
}

bool File::has_hint(const char* key, std::string_view value) const {
    MPI_Info hints = MPI_INFO_NULL;
    if (REAL(File_get_info)(handle, &hints) != MPI_SUCCESS) {
        return false;
    }
    const bool has_it = has_entry(hints, key, value);
    REAL(Info_free)(&hints);
    return has_it;
}

// The libraries' own MPI_File_get_byte_offset overflows, or is refused in sequential mode.
MPI_Count File::bytes_in_view(Span part) const {
    const auto bytes_of = [&](const Run& run) {
        const auto before = [&](std::int64_t place) {
            const std::int64_t behind = std::max<std::int64_t>(place - view.displacement - run.offset, 0);
            return behind / view.extent * run.size + std::min<std::int64_t>(behind % view.extent, run.size);
        };
        return std::max<std::int64_t>(before(part.end) - before(part.first), 0);
    };
    if (!view.is_known() || view.is_dense()) {
        return view.is_known() ? bytes_of({0, static_cast<MPI_Aint>(view.size)}) : unknown;
    }
    if (part.end <= view.displacement) {
        return 0;
    }
    MPI_Offset displacement = 0;
    MPI_Datatype types[2] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    char representation[MPI_MAX_DATAREP_STRING];
    if (REAL(File_get_view)(handle, &displacement, types, types + 1, representation) != MPI_SUCCESS) {
        return unknown;
    }
    const Runs runs(types[1]);
    std::for_each(types, types + 2, release_type);
    MPI_Count bytes = 0;
    for (const Run& run : runs) {
        bytes += bytes_of(run);
    }
    return runs ? bytes : unknown;
}

}  // namespace shim
