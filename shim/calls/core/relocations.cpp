#include "core/relocations.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "core/library.hpp"
#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"

namespace shim {
namespace {

// A program's own library may be called libmpi-anything, so the MPI's main one goes by a function.
bool is_of_mpi(const dl_phdr_info& object, void* function_of_mpi) {
    return has_code_at(object, function_of_mpi) || is_named_as_a_part_of_mpi(name_in(object.dlpi_name));
}

struct Reference {
    dl_phdr_info object;
    Address* slot;

    // A slot that the loader has yet to fill leads back into its object.
    void* target(const char* symbol) const {
        void* found = reinterpret_cast<void*>(*slot);
        if (has_code_at(object, found) && (found = dlsym(RTLD_DEFAULT, symbol)) == nullptr) {
            if (void* const library = dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD)) {
                found = dlsym(library, symbol);
                dlclose(library);
            }
        }
        return found;
    }
};

// They are only gathered here: a look-up inside the loader's callback could deadlock with another thread's.
struct References {
    const char* symbol;
    void* function_of_mpi = reinterpret_cast<void*>(REAL(Get_library_version));
    int count = 0;
    Reference all[16];

    explicit References(const char* wanted) : symbol(wanted) { dl_iterate_phdr(gather, this); }

    static int gather(dl_phdr_info* object, std::size_t /*size*/, void* self) {
        const auto add = [&, &to = *static_cast<References*>(self)](auto& /*symbol*/, const char* name,
                                                                    Address* slot) {
            if (to.count < static_cast<int>(std::size(to.all)) && std::strcmp(name, to.symbol) == 0) {
                to.all[to.count++] = {*object, slot};
            }
        };
        if (is_of_mpi(*object, static_cast<References*>(self)->function_of_mpi)) {
            for_each_slot(*object, Slots::of_calls, add);
            for_each_slot(*object, Slots::of_data, add);
        }
        return 0;
    }
};

}  // namespace

void* called_by_mpi(const char* symbol) {
    const KeepErrno keep_errno;
    const References references(symbol);
    return references.count > 0 ? references.all[0].target(symbol) : nullptr;
}

void redirect_calls_of_mpi(const char* symbol, void* from, void* to) {
    const KeepErrno keep_errno;
    const References references(symbol);
    std::for_each(references.all, references.all + references.count, [&](const Reference& reference) {
        if (reference.target(symbol) == from) {
            overwrite(reference.object, reference.slot, reinterpret_cast<Address>(to));
        }
    });
}

}  // namespace shim
