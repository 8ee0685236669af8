// The slots in which the loader has put the addresses of the functions that a loaded object calls.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

#include "runtime/loaded_object.hpp"

namespace shim {

inline void overwrite(const dl_phdr_info& object, Address* slot, Address value) {
    const AddressRange read_only = range_of(object, PT_GNU_RELRO);
    const auto page_size = static_cast<Address>(getpagesize());
    const Address page = reinterpret_cast<Address>(slot) / page_size * page_size;
    const bool is_protected =
        read_only.start / page_size * page_size <= page && page + page_size <= read_only.end;
    if (!is_protected || mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) == 0) {
        *slot = value;
    }
    if (is_protected) {
        mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
    }
}

enum class Slots { of_data, of_calls };

// Calls `visit(symbol, name, slot)` for each slot of that kind.
template <typename Visit>
void for_each_slot(const dl_phdr_info& object, Slots kind, Visit visit) {
    const bool of_calls = kind == Slots::of_calls;
    if (sizeof(Address) != 8 || (of_calls && dynamic_entry(object, DT_PLTREL) != DT_RELA)) {
        return;
    }
    const auto* relocations =
        reinterpret_cast<const ElfW(Rela)*>(dynamic_entry(object, of_calls ? DT_JMPREL : DT_RELA));
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(object, DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(dynamic_entry(object, DT_STRTAB));
    const std::size_t total =
        relocations != nullptr
            ? dynamic_entry(object, of_calls ? DT_PLTRELSZ : DT_RELASZ) / sizeof *relocations
            : 0;
    // The relative ones come first, are nearly all, and name no symbol.
    for (std::size_t index = of_calls ? 0 : dynamic_entry(object, DT_RELACOUNT); index < total; ++index) {
        const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocations[index].r_info)];
        visit(symbol, names + symbol.st_name,
              reinterpret_cast<Address*>(object.dlpi_addr + relocations[index].r_offset));
    }
}

// Each family defines this, for the libraries and components beside its main library.
bool is_named_as_a_part_of_mpi(std::string_view file_name);

// Where the MPI's own libraries go when they call this function. Null if none of them does.
void* called_by_mpi(const char* symbol);

// Leads those of their calls elsewhere that go to `from`.
void redirect_calls_of_mpi(const char* symbol, void* from, void* to);

}  // namespace shim
