#include "next_definition.hpp"

#include <dlfcn.h>

#include "kernel.hpp"
#include "loaded_object.hpp"
#include "text.hpp"

namespace shim {
namespace {

struct Search {
    std::size_t objects_to_skip;
    bool past_the_shim = false;
    Text path{};
};

// Only copies the name out: dlopen inside this callback could deadlock with another thread's.
int pick_object(dl_phdr_info* object, std::size_t /*size*/, void* argument) {
    auto& search = *static_cast<Search*>(argument);
    if (!search.past_the_shim) {
        search.past_the_shim = has_code_at(*object, reinterpret_cast<void*>(pick_object));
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
