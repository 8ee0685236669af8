// Replaces the derived datatypes of an accumulate by ones with the same type map and ordinary bounds.
//
// Both components have a short cut for a contiguous type, which starts at the wrong place. Such an accumulate
// gets types with the same type maps, in the shapes that they get right. For osc/ucx the origin's data starts
// at its buffer, and the target is one element. For osc/pt2pt the target's lower bound is its true one.
#pragma once

#include "openmpi/calls.hpp"
#include "openmpi/stand_in_type.hpp"

namespace shim {

struct PlainBounds : Mend {
    static constexpr std::string_view name = "plain-bounds";
    static constexpr unsigned windows = osc::ucx | osc::pt2pt;

    static bool concerns(const Accumulation& call) {
        return call.op != known::no_op && call.op != known::replace && !call.is_plain();
    }

    static bool triggers(const Accumulation& call) {
        if (!concerns(call) || !call.moves_data()) {
            return concerns(call) && call.kind == osc::ucx && call.target.count == 0 &&
                   is_miscounted(call.target);
        }
        return call.kind == osc::ucx ? starts_late(call.origin) || is_miscounted(call.target)
                                     : has_false_bound(call.target);
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        Accumulation plain = call;
        StandInType origin;
        StandInType target;
        if (!call.moves_data()) {
            plain.origin = plain.target = {nullptr, 0, element_of(call.target.type)};
            return rest(plain);
        }
        if (call.kind == osc::pt2pt) {
            target.move_bound(plain.target, facts_of(call.target.type).true_lower_bound);
            return rest(plain);
        }
        if (starts_late(call.origin)) {
            const MPI_Aint start = facts_of(call.origin.type).true_lower_bound;
            origin.gather(plain.origin, -start);
            plain.origin.buffer = reinterpret_cast<char*>(reinterpret_cast<Word>(call.origin.buffer) + start);
        }
        if (is_miscounted(call.target)) {
            target.gather(plain.target, 0);
        }
        return rest(plain);
    }

    static std::string_view defect_of(const Accumulation& call) {
        return call.kind == osc::ucx ? "ucx-origin-datatype" : "pt2pt-lower-bound";
    }

private:
    static bool starts_late(const Side& origin) {
        return origin.is_contiguous() && facts_of(origin.type).true_lower_bound != 0;
    }

    // 4.1 reduces one element of a derived type, however many there are.
    static bool is_miscounted(const Side& target) {
        return release < version(5, 0) && target.count != 1 && !facts_of(target.type).is_predefined();
    }

    static bool has_false_bound(const Side& target) {
        return target.is_contiguous() &&
               facts_of(target.type).true_lower_bound != facts_of(target.type).lower_bound;
    }
};

}  // namespace shim
