// The segments and the dynamic section of an object that the loader has mapped.
#pragma once

#include <link.h>

namespace shim {

using Address = ElfW(Addr);

struct AddressRange {
    Address start = 0;
    Address end = 0;

    bool holds(Address address) const { return start <= address && address < end; }
};

inline AddressRange range_of(const dl_phdr_info& object, ElfW(Word) type, ElfW(Word) flags = 0) {
    for (int index = 0; index < object.dlpi_phnum; ++index) {
        const auto& header = object.dlpi_phdr[index];
        if (header.p_type == type && (header.p_flags & flags) == flags) {
            return {object.dlpi_addr + header.p_vaddr, object.dlpi_addr + header.p_vaddr + header.p_memsz};
        }
    }
    return {};
}

inline Address dynamic_entry(const ElfW(Dyn) * entry, ElfW(Sxword) tag) {
    while (entry != nullptr && entry->d_tag != DT_NULL && entry->d_tag != tag) {
        ++entry;
    }
    return entry != nullptr && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// glibc has relocated the addresses in a writable dynamic section.
inline Address dynamic_entry(const dl_phdr_info& object, ElfW(Sxword) tag) {
    return dynamic_entry(reinterpret_cast<const ElfW(Dyn)*>(range_of(object, PT_DYNAMIC, PF_W).start), tag);
}

inline bool has_code_at(const dl_phdr_info& object, void* code) {
    return range_of(object, PT_LOAD, PF_X).holds(reinterpret_cast<Address>(code));
}

}  // namespace shim
