// Counts the reductions whose operands the library's kernel gets wrong. Collectives run the same kernels.
#pragma once

#include <utility>

#include "openmpi/calls.hpp"
#include "openmpi/other_calls.hpp"

namespace shim {

// One run of a kernel.
struct Reducing {
    MPI_Op op;
    MPI_Datatype type;
};

inline void add_arguments(FirstCall& first, const Reducing& run) { add_reduction(first, run.op, run.type); }

// Several types share a kernel, and `M::is_for` picks those that matter. `M::goes_wrong` looks at the
// operands. Each `place` serves one pair of a reduction and a predefined type.
template <typename M, typename Number, int place = 0>
class WatchedKernel {
public:
    static void install(MPI_Op op, MPI_Datatype type) {
        const Kernels kernels = kernels_of(op, type);
        if (switch_of<M>() != Switch::cures && kernels.in_place != nullptr && in_place == nullptr) {
            watched = {op, type};
            in_place = std::exchange(*kernels.in_place, run_in_place);
            apart = std::exchange(*kernels.apart, run_apart);
        }
    }

private:
    static inline Reducing watched;
    static inline Kernel* in_place = nullptr;
    static inline ThreeBufferKernel* apart = nullptr;

    static void look(const void* first, const void* second, int count, MPI_Datatype type) {
        // Where it is cured and only the record hears of it, a glance will do.
        count = is_on<M>() && !has_use_for_counts() ? std::min(count, 64) : count;
        if (M::is_for(element_of(type), watched.type) &&
            M::goes_wrong(static_cast<const Number*>(first), static_cast<const Number*>(second), count)) {
            expose<M>(Reducing{watched.op, element_of(type)}, Certainty::seen);
        }
    }

    static void run_in_place(const void* origin, void* target, int* count, MPI_Datatype* type, void* module) {
        look(origin, target, *count, *type);
        in_place(origin, target, count, type, module);
    }

    static void run_apart(const void* first, const void* second, void* result, int* count, MPI_Datatype* type,
                          void* module) {
        look(first, second, *count, *type);
        apart(first, second, result, count, type, module);
    }
};

}  // namespace shim
