// plain-bounds, for ucx-origin-datatype and pt2pt-lower-bound.
//
// An accumulate gets types with the same type maps, in the shapes that the component gets right. For osc/ucx
// the origin's data starts at its buffer, and the target is one element. For osc/pt2pt the target's lower
// bound is its true one.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "plain-bounds";

MPI_Aint true_bound_of(MPI_Datatype type) {
    MPI_Aint bound = 0;
    MPI_Aint extent = 0;
    REAL(Type_get_true_extent)(type, &bound, &extent);
    return bound;
}

}  // namespace

std::optional<int> with_plain_bounds(const Accumulation& call, const WindowFacts& facts) {
    const bool faulty = facts.component == Component::ucx || facts.component == Component::pt2pt;
    if (!faulty || call.op == MPI_NO_OP || call.op == MPI_REPLACE || !needs<mend>()) {
        return std::nullopt;
    }
    Accumulation plain = call;
    StandInType origin;
    StandInType target;
    if (facts.component == Component::ucx) {
        if (const MPI_Aint start = true_bound_of(call.origin.type); start != 0) {
            origin.gather(plain.origin, -start);
            plain.origin.buffer = reinterpret_cast<char*>(reinterpret_cast<Word>(call.origin.buffer) + start);
        }
        if (OMPI_MAJOR_VERSION < 5 && call.target.count > 1 && is_derived(call.target.type)) {
            target.gather(plain.target, 0);
        }
    } else {
        MPI_Aint bound = 0;
        MPI_Aint extent = 0;
        REAL(Type_get_extent)(call.target.type, &bound, &extent);
        if (const MPI_Aint start = true_bound_of(call.target.type); start != bound) {
            target.move_bound(plain.target, start, extent);
        }
    }
    if (plain.origin.type == call.origin.type && plain.target.type == call.target.type) {
        return std::nullopt;
    }
    count(mend);
    return plain.start();
}

}  // namespace shim
