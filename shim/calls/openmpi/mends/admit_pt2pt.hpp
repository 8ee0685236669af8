// Has osc/pt2pt serve a window that no other component can, although the site's configuration leaves it out.
//
// osc/sm makes the lowest bid in its name, and the component is loaded only if that bid wins. So a job whose
// windows work is not changed, and neither is one whose user has chosen the components with `OMPI_MCA_osc`.
// If one rank of the job has chosen so, or has threads, which osc/pt2pt refuses, no rank bids.
#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct AdmitPt2pt : Mend {
    static constexpr std::string_view name = "admit-pt2pt";
    static constexpr std::string_view relies_on =
        "plain-bounds drop-nocheck unlock-after-flush tell-long-fetches";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = knows_the_insides && release < version(5, 0);  // as osc/pt2pt
    static constexpr Reach reach = Reach::collective;

    // Only one thread comes past this.
    static int follow(const Creation& call, Rest<Creation> rest) {
        static std::atomic<bool> has_looked{false};
        if (!has_looked && has_learnt_the_insides() && !known::has_threads &&
            (marks_of_the_job() & refuses_pt2pt) == 0) {
            has_looked = true;
            offer();
        }
        return rest(call);
    }

private:
    static inline Selection library;

    // lone-window has the windows of one rank.
    static bool is_ours(MPI_Win window, void** base, std::size_t size, Unit unit, MPI_Comm communicator,
                        void* info, int flavor, int& bid) {
        int ranks = 0;
        bid = library.query(window, base, size, unit, communicator, info, flavor);
        return bid < 0 && flavor != MPI_WIN_FLAVOR_SHARED &&
               REAL(Comm_size)(communicator, &ranks) == MPI_SUCCESS && ranks > 1 &&
               (only_observes<AdmitPt2pt>() || all_are_guarded(communicator));
    }

    static int query(MPI_Win window, void** base, std::size_t size, Unit unit, MPI_Comm communicator,
                     void* info, int flavor) {
        int bid = 0;
        return is_ours(window, base, size, unit, communicator, info, flavor, bid) ? 0 : bid;
    }

    static int select(MPI_Win window, void** base, std::size_t size, Unit unit, MPI_Comm communicator,
                      void* info, int flavor, int* model) {
        if (int bid = 0; !is_ours(window, base, size, unit, communicator, info, flavor, bid)) {
            return library.select(window, base, size, unit, communicator, info, flavor, model);
        }
        expose<AdmitPt2pt>(flavor);
        static const Selection* pt2pt = nullptr;
        if (!is_on<AdmitPt2pt>() || (pt2pt == nullptr && (pt2pt = start_osc_pt2pt()) == nullptr)) {
            return Selection::not_supported;
        }
        count(name);
        is_pt2pt_admitted = true;
        return pt2pt->select(window, base, size, unit, communicator, info, flavor, model);
    }

    static void offer() {
        Selection* const selection = getenv("OMPI_MCA_osc") == nullptr ? selection_of_osc_sm() : nullptr;
        if (selection != nullptr) {
            library = *selection;
            *selection = {query, select};
        }
    }
};

}  // namespace shim
