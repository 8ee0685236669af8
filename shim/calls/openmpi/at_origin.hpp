// Keeps an accumulate away from the network's atomics, and from any other short cut for its reduction.
#pragma once

#include "openmpi/calls.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

// The same call with a reduction that the component does not know, and that does what the call's own does.
// The component then gets the target's values, reduces them here and puts them back, under its usual lock.
inline int reduce_at_origin(const Accumulation& call, Rest<Accumulation> rest) {
    static PER_THREAD MPI_Op wanted;
    static OwnReduction stand_in([](const void* origin, void* target, int* count, MPI_Datatype* type, void*) {
        const Side from(origin, *count, *type);
        const Side to(target, *count, *type);
        wanted == known::replace ? copy(from, to) : reduce(from, to, wanted);
    });
    wanted = call.op;
    Accumulation rerouted = call.in_general_form();
    rerouted.op = stand_in.handle();
    return rerouted.op != nullptr ? rest(rerouted) : MPI_ERR_NO_MEM;
}

// The atomics read the origin before they write the result, so a program can get away with one variable for
// both. A get and a put do not, so while this lives the call has a copy of such an origin.
class OriginApart {
public:
    explicit OriginApart(Accumulation& call) {
        if (call.reads_origin() && call.origin.buffer == call.result.buffer && call.is_plain() &&
            static_cast<std::size_t>(facts_of(call.origin.type).extent()) * call.origin.count <=
                sizeof copy_) {
            copy(call.origin, {copy_, call.origin.count, call.origin.type});
            call.origin.buffer = copy_;
        }
    }

private:
    alignas(16) char copy_[256];
};

}  // namespace shim
