// TAKE(Name, arity, Call, leading...) hooks MPI_Name for the family's list. The call is made of the leading
// constants and the hook's arguments. If no mend that is on takes it, the hook is one jump to the library.
#pragma once

#include "core/wrap.hpp"
#include "list.hpp"

namespace shim {

template <typename Function, typename Call, auto... leading>
struct Taken;

template <typename... Parameters, typename Call, auto... leading>
struct Taken<int(Parameters...), Call, leading...> {
    static bool is_wanted() { return Mends::is_taken<Call>(); }
    static bool concerns(WordFor<Parameters>... words) {
        return Mends::concerns(Call{leading..., (Parameters)words...});
    }
    static int walk(Parameters... arguments) { return Mends::walk(Call{leading..., arguments...}); }
};

}  // namespace shim

#define TAKE(name, arity, ...)                                            \
    using Taken_##name = shim::Taken<decltype(PMPI_##name), __VA_ARGS__>; \
    WRAP_IF(name, arity, Taken_##name::is_wanted, Taken_##name::walk, Taken_##name)
