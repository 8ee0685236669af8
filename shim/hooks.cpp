// Every symbol that librmaguard.so exports. Each hook forwards to the next definition.
#include <unistd.h>

#include <cerrno>

#include "mends.hpp"
#include "next_definition.hpp"

#define HOOK extern "C" __attribute__((visibility("default")))

namespace {

shim::Next<int(const char*)> next_unlink("unlink");
shim::Next<int(void*, const char*, std::size_t)> next_segment_create("opal_shmem_segment_create");

// The lookup is not safe in a signal handler, and unlink must be.
__attribute__((constructor)) void look_up_libc() { next_unlink.get(); }

}  // namespace

HOOK int unlink(const char* path) noexcept {
    const int errno_before = errno;
    int result = next_unlink.get()(path);
    if (result != 0 && errno == EFAULT) {
        return result;  // `path` cannot be read.
    }
    if (result != 0 && errno == ENOENT && shim::tolerate_enoent(path)) {
        errno = errno_before;
        result = 0;
    }
    shim::pass_gate(path);
    return result;
}

HOOK int opal_shmem_segment_create(void* descriptor, const char* path, std::size_t size) {
    constexpr int opal_success = 0;
    constexpr int opal_error = -1;
    auto* const create = next_segment_create.get();
    if (create == nullptr) {
        return opal_error;
    }
    if (path == nullptr) {
        return create(descriptor, path, size);
    }
    shim::Text unique;
    const int result = create(descriptor, shim::make_unique_name(path, unique) ? unique.c_str() : path, size);
    if (result == opal_success) {
        shim::enter_gate(path);
    }
    return result;
}
