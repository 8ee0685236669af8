// A program that uses MPI only where it was linked with one tests a weak reference, as in `if (MPI_Init)`.
// The loader binds that to our hook, and the program would go on to call what is not there. So where a hook
// has nothing behind it, such a reference is made null again before the program starts.
#include <dlfcn.h>

#include "core/library.hpp"
#include "core/relocations.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

bool is_a_call_of_mpi(std::string_view name) {
    return name.rfind("MPI_", 0) == 0 || name.rfind("PMPI_", 0) == 0;
}

int unbind_in(dl_phdr_info* object, std::size_t /*size*/, void* own_code) {
    for_each_slot(*object, Slots::of_data, [&](const ElfW(Sym) & symbol, const char* name, Address* slot) {
        if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK && symbol.st_shndx == SHN_UNDEF &&
            is_a_call_of_mpi(name) && static_cast<AddressRange*>(own_code)->holds(*slot)) {
            overwrite(*object, slot, 0);
        }
    });
    return 0;
}

int find_own_code(dl_phdr_info* object, std::size_t /*size*/, void* own_code) {
    auto& code = *static_cast<AddressRange*>(own_code);
    code = range_of(*object, PT_LOAD, PF_X);
    return code.holds(reinterpret_cast<Address>(&find_own_code)) ? 1 : 0;
}

__attribute__((constructor)) void unbind_weak_references() {
    const KeepErrno keep_errno;
    AddressRange own_code;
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
