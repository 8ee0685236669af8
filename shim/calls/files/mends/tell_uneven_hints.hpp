// Tells a job that hands ROMIO back the hints of a rank whose open was deferred, before that hangs it.
//
// No rank knows which hints the others pass, so to drop one could make a call hang that was right.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellUnevenHints : Mend {
    static constexpr std::string_view name = "tell-uneven-hints";

    // ROMIO gives the second key to no other rank, and the first has this value only where it is unknown to
    // them.
    static void note(const HintsChanged& changed) {
        if (changed.file.back_end == BackEnd::romio && changed.file.descriptor() < 0 &&
            changed.hints != MPI_INFO_NULL && has_entry(changed.hints, "striping_unit", "0") &&
            has_entry(changed.hints, "romio_lustre_start_iodevice", "0")) {
            tell<TellUnevenHints>("romio-hangs-on-own-hints", changed.file.name(),
                                  "the ranks may pass different hints, and wait for ever");
        }
    }
};

}  // namespace shim
