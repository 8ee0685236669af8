#pragma once

#include "mpich/abi/internals.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct MpichNoOpFetchHangs : Watch {
    static constexpr std::string_view name = "mpich-no-op-fetch-hangs";

    static bool is_cured() { return is_set_to("MPIR_CVAR_CH3_RMA_OP_PIGGYBACK_LOCK_DATA_SIZE", {"-1"}); }
    static bool concerns(const Fetch& call) { return call.op == MPI_NO_OP; }

    static bool exposes(const Fetch& call) {
        constexpr MPI_Count one_piece = MPI_Count{256} * 1024;
        MPI_Count size = 0;
        return concerns(call) && !has_ch4_device() && call.target_type != MPI_DATATYPE_NULL &&
               REAL(Type_size_x)(call.target_type, &size) == MPI_SUCCESS &&
               size * call.target_count > one_piece;
    }
};

}  // namespace shim
