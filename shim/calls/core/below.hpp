// Hooks on a library below MPI, such as libevent or UCX. A process may have several copies of one, as Python
// wheels bring their own, or another function of the same name. So the shim exports none of these hooks, and
// redirects only the calls that the MPI's own libraries make.
#pragma once

#include "core/library.hpp"
#include "core/relocations.hpp"

namespace shim {

struct Site {
    const void* caller;
    void* next;  // the definition that it would reach without the shim

    template <typename Result, typename... Arguments>
    Result forward(Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(next)(arguments...);
    }
};

// Redirects one symbol to the mends. The call is made of the site and the arguments.
template <typename Mends, typename Call, typename Function, int number = 0>
class Below;

template <typename Mends, typename Call, typename Result, typename... Parameters, int number>
class Below<Mends, Call, Result(Parameters...), number> {
public:
    // Only as MPI starts, since it takes the loader's lock.
    static void hook(const char* symbol) {
        if (Mends::template is_taken<Call>() && (next = next != nullptr ? next : called_by_mpi(symbol))) {
            redirect_calls_of_mpi(symbol, next, reinterpret_cast<void*>(enter));
        }
    }

private:
    static inline void* next = nullptr;

    static Result enter(Parameters... arguments) {
        return Mends::take(Call{{__builtin_return_address(0), next}, arguments...});
    }
};

}  // namespace shim
