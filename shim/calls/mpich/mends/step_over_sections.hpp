// Gives the datatype that `mpi_f08` makes for a section of an array the step of the array's dimension, where
// MPICH takes the extent of the dimension below for it.
//
// The binding builds one type for each dimension, in an array. It takes a dimension that follows the one
// below without a gap for contiguous, although a vector's extent ends with its last element.
#pragma once

#include <dlfcn.h>

#include <cstring>

#include "core/datatypes.hpp"
#include "mpich/calls.hpp"
#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"

namespace shim {

struct StepOverSections : Mend {
    static constexpr std::string_view name = "step-over-sections";

    static bool concerns(const InnerContiguous& call) { return call.count > 1 && may_be_derived(call.type); }

    static bool triggers(const InnerContiguous& call) {
        return concerns(call) && is_inside_the_binding(call.site.caller) &&
               step_over(call.type, call.made - 1) != 0;
    }

    static int act(const InnerContiguous& call, Rest<InnerContiguous> /*rest*/) {
        return REAL(Type_create_hvector)(call.count, 1, step_over(call.type, call.made - 1), call.type,
                                         call.made);
    }

private:
    // 0 if that is the type's extent, or if the type is the program's and so the first in the array.
    static MPI_Aint step_over(MPI_Datatype type, const MPI_Datatype* slot) {
        const Contents contents(type);
        const bool is_of_one = contents.combiner == MPI_COMBINER_CONTIGUOUS && contents.integers[0] == 1;
        const bool is_strided = contents.combiner == MPI_COMBINER_HVECTOR && contents.integers[1] == 1;
        if (!(is_of_one || is_strided) || slot[0] != type || slot[-1] != contents.types[0]) {
            return 0;
        }
        if (is_of_one) {
            return step_over(slot[-1], slot - 1);
        }
        MPI_Aint lower = 0;
        MPI_Aint extent = 0;
        REAL(Type_get_extent)(type, &lower, &extent);
        const MPI_Aint step = contents.integers[0] * contents.addresses[0];
        return step != extent ? step : 0;
    }

    // A Fortran program's own call comes through a function that the binding exports under the call's name.
    // To look a caller up takes microseconds, so the last few answers are kept, each in its address's top
    // bit.
    static bool is_inside_the_binding(const void* caller) {
        static std::atomic<std::uintptr_t> known[13];
        constexpr std::uintptr_t yes = ~(UINTPTR_MAX >> 1U);
        const auto address = reinterpret_cast<std::uintptr_t>(caller);
        std::atomic<std::uintptr_t>& slot = known[address % std::size(known)];
        std::uintptr_t answer = slot;
        if ((answer & ~yes) != address) {
            const KeepErrno keep_errno;
            Dl_info found{};
            const std::string_view file = dladdr(caller, &found) != 0 ? name_in(found.dli_fname) : "";
            const bool is_inside =
                (starts_with(file, "libmpifort") || starts_with(file, "libmpichfort")) &&
                (found.dli_sname == nullptr || std::strstr(found.dli_sname, "cdesc") != nullptr);
            slot = answer = address | (is_inside ? yes : 0);
        }
        return (answer & yes) != 0;
    }
};

}  // namespace shim
