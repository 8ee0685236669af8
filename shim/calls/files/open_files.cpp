#include "files/open_files.hpp"

#include <cstring>

#include "core/handle_table.hpp"
#include "runtime/kernel.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

HandleTable<OpenFile*> by_handle;
HandleTable<OpenFile*> by_descriptor;

constexpr bool handle_gives_descriptor = !is_open_mpi && knows_the_insides;

// ROMIO takes what stands before a colon for the name of a file system.
const char* without_prefix(const char* path) {
    const char* const colon = std::strchr(path, ':');
    struct stat status {};
    return colon != nullptr && !kernel::status(path, status) ? colon + 1 : path;
}

}  // namespace

struct stat OpenFile::identity() const {
    const KeepErrno keep_errno;
    struct stat status = identity_at_open;
    if (handle_gives_descriptor && !kernel::status(descriptor_inside(handle), status)) {
        kernel::status(path, status);
    }
    return status;
}

bool OpenFile::is_behind(int any_descriptor) const {
    const KeepErrno keep_errno;
    struct stat status {};
    return kernel::status(any_descriptor, status) && kernel::is_same_file(status, identity());
}

OpenFile* add_open_file(MPI_File handle, MPI_Comm communicator, const char* path) {
    const KeepErrno keep_errno;
    path = without_prefix(path);
    Text whole_path;
    if (char folder[PATH_MAX]; path[0] != '/' && getcwd(folder, sizeof folder) != nullptr) {
        whole_path << folder << "/";
    }
    whole_path << path;

    void* const memory = std::malloc(sizeof(OpenFile) + whole_path.size() + 1);
    OpenFile** const entry = memory != nullptr ? by_handle.add(key_of(handle)) : nullptr;
    if (entry == nullptr) {
        std::free(memory);
        return nullptr;
    }
    auto* const file = *entry = new (memory) OpenFile{};
    file->handle = handle;
    if (!handle_gives_descriptor) {
        kernel::status(path, file->identity_at_open);
    }
    file->path = static_cast<char*>(std::memcpy(static_cast<char*>(memory) + sizeof(OpenFile),
                                                whole_path.c_str(), whole_path.size() + 1));
    REAL(Comm_size)(communicator, &file->ranks);
    REAL(Comm_rank)(has_world() ? MPI_COMM_WORLD : communicator, &file->rank);
    return file;
}

OpenFile* open_file_of(MPI_File handle) {
    OpenFile** const entry = (Word)handle != 0 ? by_handle.find(key_of(handle)) : nullptr;
    return entry != nullptr ? *entry : nullptr;
}

void withdraw(OpenFile& file) {
    by_handle.remove(key_of(file.handle));
    if (file.descriptor >= 0) {
        by_descriptor.remove(key_of(file.descriptor));
        --known_descriptors;
    }
}

void dispose_of(OpenFile& withdrawn) { std::free(&withdrawn); }

void set_descriptor(OpenFile& file, int descriptor) {
    int none = -1;
    if (file.descriptor < 0 && file.is_behind(descriptor) &&
        file.descriptor.compare_exchange_strong(none, descriptor)) {
        const KeepErrno keep_errno;
        ++known_descriptors;
        if (OpenFile** const entry = by_descriptor.add(key_of(descriptor))) {
            *entry = &file;
        }
    }
}

OpenFile* open_file_with(int descriptor) {
    OpenFile** const entry = descriptor >= 0 ? by_descriptor.find(key_of(descriptor)) : nullptr;
    return entry != nullptr ? *entry : nullptr;
}

int descriptor_inside(MPI_File handle) {
    constexpr int romio_cookie = 2487376;
    struct {
        int cookie;
        int descriptor;
    } start{};
    if (handle_gives_descriptor) {
        std::memcpy(&start, reinterpret_cast<const void*>(handle), sizeof start);
    }
    // It is 0 in a rank whose open is deferred.
    return start.cookie == romio_cookie && start.descriptor > 0 ? start.descriptor : -1;
}

}  // namespace shim
