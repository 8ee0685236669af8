// Every symbol that librmaguard.so exports. Each hook forwards to the next definition.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/mends.hpp"
#include "base/segment.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/next_definition.hpp"

#define HOOK extern "C" __attribute__((visibility("default")))

namespace {

using shim::Next;

Next<int(const char*)> next_unlink("unlink");
Next<int(const char*, mode_t)> next_mkdir("mkdir");
Next<int(int, off_t, off_t)> next_fallocate("posix_fallocate");

Next<int(void*, const char*, std::size_t)> next_segment_create("opal_shmem_segment_create");
Next<void*(void*)> next_segment_attach("opal_shmem_segment_attach");
Next<int(void*)> next_segment_unlink("opal_shmem_unlink");
Next<const char*()> next_tmp_directory("opal_tmp_directory");

constexpr int opal_success = 0;
constexpr int opal_error = -1;

__attribute__((constructor)) void start() {
    // The lookup is not safe in a signal handler, and these two calls must be.
    next_unlink.get();
    next_mkdir.get();
    shim::set_descriptor_limit_of_rank();
    shim::check_typed_names();
}

}  // namespace

HOOK int unlink(const char* path) noexcept {
    const int errno_before = errno;
    int result = next_unlink.get()(path);
    if (result != 0 && errno == EFAULT) {
        return result;  // `path` cannot be read.
    }
    if (result != 0 && errno == ENOENT) {
        if (!shim::may_be_mpis(path)) {
            return result;
        }
        if (shim::tolerate_enoent(path)) {
            errno = errno_before;
            result = 0;
        }
    }
    if (shim::gate.load(std::memory_order_relaxed) != nullptr) {
        shim::pass_gate(path);
    }
    return result;
}

HOOK int mkdir(const char* path, mode_t mode) noexcept {
    const int errno_before = errno;
    const int result = next_mkdir.get()(path, mode);
    if (result != 0 && errno == ENOENT && shim::may_be_mpis(path) &&
        shim::make_with_parents(path, mode, next_mkdir.get())) {
        errno = errno_before;
        return 0;
    }
    return result;
}

HOOK int posix_fallocate(int descriptor, off_t offset, off_t size) {
    int error = 0;
    do {
        error = next_fallocate.get()(descriptor, offset, size);
    } while (error == EINTR && shim::retry_fallocate(descriptor));
    return error;
}

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    auto* const create = next_segment_create.get();
    if (create == nullptr || path == nullptr) {
        return create != nullptr ? create(descriptor, path, size) : opal_error;
    }
    shim::observe_creation(path);
    const shim::UniqueName name(path);
    if (const int result = create(descriptor, name.c_str(), size); result != opal_success) {
        return result;
    }
    shim::has_made_a_segment = true;
    shim::enter_gate(name.c_str());
    shim::open_roll(descriptor, name.c_str());
    return opal_success;
}

HOOK void* opal_shmem_segment_attach(void* descriptor) {
    auto* const attach = next_segment_attach.get();
    void* base = attach != nullptr ? attach(descriptor) : nullptr;
    if (base != nullptr) {
        shim::sign_roll(descriptor);
    }
    return base;
}

HOOK int opal_shmem_unlink(void* descriptor) {
    if (shim::was_unlinked_early(descriptor)) {
        return opal_success;
    }
    auto* const remove = next_segment_unlink.get();
    if (remove == nullptr || descriptor == nullptr) {
        return remove != nullptr ? remove(descriptor) : opal_error;
    }
    // The hook on unlink is never reached behind a preload that does the removal itself.
    shim::Text path;
    path << shim::name_of_segment(descriptor);
    const int result = remove(descriptor);
    if (result != opal_success) {
        shim::observe_missing(path.c_str());
    }
    shim::pass_gate(path.c_str());
    return result;
}

// AddressSanitizer refuses to start behind any preload, for fear that it hooks the allocator. This one does
// not.
HOOK const char* __asan_default_options() { return "verify_asan_link_order=0"; }

HOOK const char* opal_tmp_directory() {
    auto* const directory = next_tmp_directory.get();
    return directory != nullptr ? shim::comma_free(directory()) : "/tmp";
}
