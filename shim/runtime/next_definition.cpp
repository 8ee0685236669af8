#include "next_definition.hpp"

#include <dlfcn.h>
#include <link.h>

#include "kernel.hpp"
#include "text.hpp"

// glibc 2.34 gave these functions new versions. The first ones work everywhere.
#if defined(__GLIBC__) && defined(__x86_64__)
#define FIRST_VERSION "@GLIBC_2.2.5"
#elif defined(__GLIBC__) && (defined(__aarch64__) || (defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)))
#define FIRST_VERSION "@GLIBC_2.17"
#endif
#ifdef FIRST_VERSION
__asm__(".symver dlsym,dlsym" FIRST_VERSION);
__asm__(".symver dlopen,dlopen" FIRST_VERSION);
__asm__(".symver dlclose,dlclose" FIRST_VERSION);
#endif

namespace shim {
namespace {

struct Search {
    std::size_t objects_to_skip;
    bool past_the_shim = false;
    Text path{};
};

bool holds_the_shim(const dl_phdr_info& object) {
    const auto address = reinterpret_cast<ElfW(Addr)>(&holds_the_shim) - object.dlpi_addr;
    for (int index = 0; index < object.dlpi_phnum; ++index) {
        const auto& header = object.dlpi_phdr[index];
        if (header.p_type == PT_LOAD && address - header.p_vaddr < header.p_memsz) {
            return true;
        }
    }
    return false;
}

// Only copies the name out: dlopen inside this callback could deadlock with another thread's.
int pick_object(dl_phdr_info* object, std::size_t /*size*/, void* argument) {
    auto& search = *static_cast<Search*>(argument);
    if (!search.past_the_shim) {
        search.past_the_shim = holds_the_shim(*object);
        return 0;
    }
    if (search.objects_to_skip-- > 0) {
        return 0;
    }
    search.path << object->dlpi_name;
    return 1;
}

// Python loads libmpi with RTLD_LOCAL: its calls reach the hook, but RTLD_NEXT cannot see it.
__attribute__((noinline)) void* find_in_local_libraries(const char* symbol) {
    for (std::size_t index = 0;; ++index) {
        Search search{index};
        if (dl_iterate_phdr(pick_object, &search) == 0) {
            return nullptr;
        }
        void* library =
            search.path.size() == 0 ? nullptr : dlopen(search.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (library == nullptr) {
            continue;
        }
        if (void* definition = dlsym(library, symbol)) {
            return definition;  // The library stays open, so that the address stays valid.
        }
        dlclose(library);
    }
}

}  // namespace

void* find_first_definition(const char* symbol) {
    const KeepErrno keep_errno;
    void* definition = dlsym(RTLD_DEFAULT, symbol);
    return definition != nullptr ? definition : find_in_local_libraries(symbol);
}

void* find_next_definition(const char* symbol) {
    const KeepErrno keep_errno;
    void* definition = dlsym(RTLD_NEXT, symbol);
    return definition != nullptr ? definition : find_in_local_libraries(symbol);
}

}  // namespace shim
