// A job may start in a container whose glibc is older than the one that built the shim. Before 2.34 that has
// the loader's functions in libdl, which a program may lack, and before 2.33 no symbol for fstat. A reference
// to one of them would stop the program, so these hidden definitions take every one that the shim makes.
#include <atomic>
#include <cstring>

#include "kernel.hpp"
#include "loaded_object.hpp"

namespace shim {
namespace {

// The default version of a symbol, by the object's GNU hash table, which glibc's own libraries all have.
Address address_in(const dl_phdr_info& object, const char* name) {
    const auto* table = reinterpret_cast<const std::uint32_t*>(dynamic_entry(object, DT_GNU_HASH));
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(object, DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(dynamic_entry(object, DT_STRTAB));
    const auto* versions = reinterpret_cast<const std::int16_t*>(dynamic_entry(object, DT_VERSYM));
    if (table == nullptr) {
        return 0;
    }
    std::uint32_t hash = 5381;
    for (const char* letter = name; *letter != '\0'; ++letter) {
        hash = hash * 33 + static_cast<unsigned char>(*letter);
    }
    const std::uint32_t* const buckets = table + 4 + table[2] * sizeof(Address) / 4;
    const std::uint32_t* const chains = buckets + table[0] - table[1];
    for (auto index = buckets[hash % table[0]]; index != 0; index = chains[index] % 2 == 0 ? index + 1 : 0) {
        if (symbols[index].st_shndx != SHN_UNDEF && (versions == nullptr || versions[index] >= 0) &&
            std::strcmp(names + symbols[index].st_name, name) == 0) {
            return object.dlpi_addr + symbols[index].st_value;
        }
    }
    return 0;
}

Address look_up(const char* name, bool is_behind_the_shim) {
    Address found = 0;
    auto visit = [&](const dl_phdr_info& object) {
        found = is_behind_the_shim ? 0 : address_in(object, name);
        is_behind_the_shim = is_behind_the_shim && !has_code_at(object, reinterpret_cast<void*>(look_up));
        return found != 0 ? 1 : 0;
    };
    dl_iterate_phdr([](dl_phdr_info* object, std::size_t,
                       void* use) { return (*static_cast<decltype(visit)*>(use))(*object); },
                    &visit);
    return found;
}

}  // namespace

// A process without libdl has opened no library, so nearly all of them can just fail there.
#define STAND_IN(name, without_libdl)                                                                   \
    Address own_##name(Address a, Address b, Address c, Address d) __asm__(#name);                      \
    Address own_##name(Address a, Address b, Address c, Address d) {                                    \
        static std::atomic<Address> kept{0};                                                            \
        const Address real = kept != 0 ? kept.load() : kept = look_up(#name, false);                    \
        return real != 0 ? reinterpret_cast<decltype(&own_##name)>(real)(a, b, c, d) : (without_libdl); \
    }

STAND_IN(dlsym, look_up(reinterpret_cast<const char*>(b), reinterpret_cast<void*>(a) == RTLD_NEXT))
STAND_IN(dlopen, 0)
STAND_IN(dlclose, 0)
STAND_IN(dladdr, 0)
STAND_IN(dladdr1, 0)
STAND_IN(dlerror, 0)

int own_fstat(int descriptor, struct stat* status) __asm__("fstat");
int own_fstat(int descriptor, struct stat* status) { return kernel::status(descriptor, *status) ? 0 : -1; }

}  // namespace shim
