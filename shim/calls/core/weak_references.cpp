// A program that uses MPI only where it was linked with one tests a weak reference, as in `if (MPI_Init)`.
// The loader binds that to our hook, and the program would go on to call what is not there. So where a hook
// has nothing behind it, such a reference is made null again before the program starts.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "core/library.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

using Address = ElfW(Addr);

struct Range {
    Address start = 0;
    Address end = 0;

    bool holds(Address address) const { return start <= address && address < end; }
};

Range range_of(const dl_phdr_info& object, ElfW(Word) type, ElfW(Word) flags = 0) {
    for (int index = 0; index < object.dlpi_phnum; ++index) {
        const auto& header = object.dlpi_phdr[index];
        if (header.p_type == type && (header.p_flags & flags) == flags) {
            return {object.dlpi_addr + header.p_vaddr, object.dlpi_addr + header.p_vaddr + header.p_memsz};
        }
    }
    return {};
}

// glibc has relocated the addresses in a writable dynamic section.
Address dynamic_entry(const dl_phdr_info& object, ElfW(Sxword) tag) {
    const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(range_of(object, PT_DYNAMIC, PF_W).start);
    while (entry != nullptr && entry->d_tag != DT_NULL && entry->d_tag != tag) {
        ++entry;
    }
    return entry != nullptr && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

void clear(Address* slot, const Range& read_only) {
    const auto page_size = static_cast<Address>(getpagesize());
    const Address page = reinterpret_cast<Address>(slot) / page_size * page_size;
    const bool is_protected =
        read_only.start / page_size * page_size <= page && page + page_size <= read_only.end;
    if (!is_protected || mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) == 0) {
        *slot = 0;
    }
    if (is_protected) {
        mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
    }
}

bool is_of_mpi(std::string_view name) { return name.rfind("MPI_", 0) == 0 || name.rfind("PMPI_", 0) == 0; }

int unbind_in(dl_phdr_info* object, std::size_t /*size*/, void* own_code) {
    const auto* relocations = reinterpret_cast<const ElfW(Rela)*>(dynamic_entry(*object, DT_RELA));
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(*object, DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(dynamic_entry(*object, DT_STRTAB));
    const std::size_t total =
        relocations != nullptr ? dynamic_entry(*object, DT_RELASZ) / sizeof *relocations : 0;
    // The relative ones come first, are nearly all, and name no symbol.
    for (std::size_t index = dynamic_entry(*object, DT_RELACOUNT); index < total; ++index) {
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocations[index].r_info)];
        auto* const slot = reinterpret_cast<Address*>(object->dlpi_addr + relocations[index].r_offset);
        if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK && symbol.st_shndx == SHN_UNDEF &&
            is_of_mpi(names + symbol.st_name) && static_cast<Range*>(own_code)->holds(*slot)) {
            clear(slot, range_of(*object, PT_GNU_RELRO));
        }
    }
    return 0;
}

int find_own_code(dl_phdr_info* object, std::size_t /*size*/, void* own_code) {
    auto& code = *static_cast<Range*>(own_code);
    code = range_of(*object, PT_LOAD, PF_X);
    return code.holds(reinterpret_cast<Address>(&find_own_code)) ? 1 : 0;
}

__attribute__((constructor)) void unbind_weak_references() {
    const KeepErrno keep_errno;
    Range own_code;
    // Every MPI has this call, and so has a serial stand-in for one. It has no hook.
    if (sizeof(Address) == 8 && dlsym(RTLD_DEFAULT, "MPI_Finalize") == nullptr) {
        dlerror();  // The application must not find our failure.
        if (dl_iterate_phdr(find_own_code, &own_code) != 0) {
            dl_iterate_phdr(unbind_in, &own_code);
        }
    }
}

}  // namespace
}  // namespace shim
