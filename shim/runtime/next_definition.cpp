#include "next_definition.hpp"

#include <dlfcn.h>

#include <cstring>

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

link_map* object_at(const void* address) {
    Dl_info unused{};
    void* object = nullptr;
    return dladdr1(address, &unused, &object, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(object)
                                                                    : nullptr;
}

bool needs(const link_map& object, const link_map& other) {
    // The addresses in a read-only dynamic section, as the vDSO's, are still offsets.
    const Address table = dynamic_entry(object.l_ld, DT_STRTAB);
    const auto* names = reinterpret_cast<const char*>(table < object.l_addr ? table + object.l_addr : table);
    const ElfW(Dyn)* entry = object.l_ld;
    while (entry->d_tag != DT_NULL &&
           (entry->d_tag != DT_NEEDED ||
            std::strcmp(basename(names + entry->d_un.d_val), basename(other.l_name)) != 0)) {
        ++entry;
    }
    return entry->d_tag != DT_NULL;
}

// An object looks a symbol up among the global objects that were there before it, and then in the library
// whose dlopen has brought it in, with all that this needs.
struct Scope {
    const link_map* opened;
    const link_map* global;
};

// A callback only for the lock on the list of objects. It leaves `opened` null if the global one counts.
int trace_back(dl_phdr_info* /*object*/, std::size_t /*size*/, void* argument) {
    auto& [opened, global] = *static_cast<Scope*>(argument);
    for (const link_map* earlier = opened; opened != nullptr && earlier != nullptr;
         earlier = earlier->l_prev) {
        opened = earlier == global ? nullptr : (needs(*earlier, *opened) ? earlier : opened);
    }
    return 1;
}

}  // namespace

void* find_private_definition(const char* symbol, const void* caller) {
    const KeepErrno keep_errno;
    void* const global = dlsym(RTLD_NEXT, symbol);
    Scope scope{object_at(caller), object_at(global)};
    dl_iterate_phdr(trace_back, &scope);
    const bool is_opened = scope.opened != nullptr && scope.opened->l_name[0] != '\0' &&
                           std::strstr(basename(scope.opened->l_name), "librmaguard") == nullptr;
    void* const library = is_opened ? dlopen(scope.opened->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (void* own = library != nullptr ? dlsym(library, symbol) : nullptr; own != nullptr && own != global) {
        return own;  // The library stays open, so that no other takes its addresses.
    }
    if (library != nullptr) {
        dlclose(library);
    }
    return nullptr;
}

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
