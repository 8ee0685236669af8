// Describes the result buffer of a long `MPI_Get_accumulate` as plain bytes, where its elements would be cut.
//
// The result buffer of a long fetch of awkward elements gets a type that covers the same bytes, but as bytes.
// No piece of the answer can end inside one of those.
#pragma once

#include <sys/uio.h>

#include "core/array.hpp"
#include "mpich/anatomy.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct FetchAsBytes : Mend {
    static constexpr std::string_view name = "fetch-as-bytes";
    static constexpr bool is_possible = release >= version(4, 1);  // as MPIX_Type_iov

#if BASE_NUMVERSION >= 40100000
    static bool concerns(const Fetch& call) { return !is_built_in(call.result_type); }

    static bool triggers(const Fetch& call) {
        constexpr MPI_Count surely_in_one_piece = 4096;  // bytes
        MPI_Count size = 0;
        return concerns(call) && call.result_count > 0 &&
               REAL(Type_size_x)(call.result_type, &size) == MPI_SUCCESS &&
               size > surely_in_one_piece / call.result_count &&
               anatomy_of(call.result_type).has_awkward_element();
    }

    static int act(const Fetch& call, Rest<Fetch> rest) {
        Fetch as_bytes = call;
        as_bytes.result_type = bytes_of(call.result_type);
        if (as_bytes.result_type == MPI_DATATYPE_NULL) {
            say_refused(name, "no memory is left to describe the result of a long fetch");
            REAL(Win_call_errhandler)(call.window, MPI_ERR_NO_MEM);
            return MPI_ERR_NO_MEM;
        }
        const int code = rest(as_bytes);
        REAL(Type_free)(&as_bytes.result_type);
        return code;
    }

private:
    static MPI_Datatype bytes_of(MPI_Datatype type) {
        auto* const count_runs = EXTENSION(Type_iov_len, MPI_Datatype, MPI_Count, MPI_Count*, MPI_Count*);
        auto* const list_runs = EXTENSION(Type_iov, MPI_Datatype, MPI_Count, iovec*, MPI_Count, MPI_Count*);
        MPI_Count size = 0;
        MPI_Count runs = 0;
        REAL(Type_size_x)(type, &size);
        count_runs(type, size, &runs, &size);
        const auto pieces = array_of<iovec>(runs);
        const auto lengths = array_of<MPI_Count>(runs);
        const auto starts = array_of<MPI_Count>(runs);
        MPI_Datatype bare = MPI_DATATYPE_NULL;
        MPI_Datatype bytes = MPI_DATATYPE_NULL;
        if (pieces && lengths && starts && list_runs(type, 0, pieces.get(), runs, &runs) == MPI_SUCCESS) {
            for (MPI_Count run = 0; run < runs; ++run) {
                lengths[run] = static_cast<MPI_Count>(pieces[run].iov_len);
                starts[run] = reinterpret_cast<MPI_Aint>(pieces[run].iov_base);
            }
            REAL(Type_create_hindexed_c)(runs, lengths.get(), starts.get(), MPI_BYTE, &bare);
        }
        if (bare != MPI_DATATYPE_NULL) {
            MPI_Aint bound = 0;
            MPI_Aint extent = 0;
            REAL(Type_get_extent)(type, &bound, &extent);
            REAL(Type_create_resized)(bare, bound, extent, &bytes);
            REAL(Type_free)(&bare);
            REAL(Type_commit)(&bytes);
        }
        return bytes;
    }
#endif
};

}  // namespace shim
