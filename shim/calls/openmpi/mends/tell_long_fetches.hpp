// Tells a job whose long MPI_Get_accumulate has a target type that osc/pt2pt then applies to the wrong
// buffer.
//
// A cure would have to cut three derived types into pieces that each fit one message. Where only the guard
// has brought that component in, the call fails: without the guard there would be no window.
#pragma once

#include "core/telling.hpp"
#include "openmpi/calls.hpp"

namespace shim {

struct TellLongFetches : Mend {
    static constexpr std::string_view name = "tell-long-fetches";
    static constexpr unsigned windows = osc::pt2pt;

    static bool concerns(const Accumulation& call) { return call.fetches() & !call.is_fetch_and_op; }

    // The target may crash, so the line comes first.
    static int follow(const Accumulation& call, Rest<Accumulation> rest) {
        const Side& target = call.target;
        if (concerns(call) && call.moves_data() &&
            (!target.is_contiguous() || facts_of(target.type).true_lower_bound != 0) &&
            is_long_for_pt2pt({nullptr, call.reads_origin() ? target.count : 0, target.type},
                              header_of_an_accumulate) &&
            !is_on_self(call)) {
            tell<TellLongFetches>(
                "pt2pt-long-fetch-misplaces", call.window,
                is_pt2pt_admitted ? "the call is refused, since it would fetch and change the wrong elements"
                                  : "the call fetches and changes the wrong elements, or its target crashes");
            if (is_pt2pt_admitted && is_on<TellLongFetches>()) {
                if (call.request != nullptr) {
                    *call.request = MPI_REQUEST_NULL;
                }
                return MPI_ERR_UNSUPPORTED_OPERATION;
            }
        }
        return rest(call);
    }

private:
    static bool is_on_self(const Accumulation& call) {
        MPI_Group group = MPI_GROUP_NULL;
        int own = MPI_UNDEFINED;
        if (REAL(Win_get_group)(call.window, &group) == MPI_SUCCESS) {
            REAL(Group_rank)(group, &own);
            REAL(Group_free)(&group);
        }
        return own == call.rank;
    }
};

}  // namespace shim
