// Delivers the messages of `MPI_Bsend` at the start of `MPI_Finalize`, while the library still can.
//
// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. So this one's turn comes when
// the program's own have sent all that they will.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct DrainBuffer : Mend {
    static constexpr std::string_view name = "drain-buffer";
    static constexpr bool is_possible = MPI_VERSION * 10 + MPI_SUBVERSION >= 41;  // as its buffers
    static constexpr bool can_observe = false;

    static void note(const Started& started) {
        int key = MPI_KEYVAL_INVALID;
        if (!started.is_session &&
            REAL(Comm_create_keyval)(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr) == MPI_SUCCESS) {
            REAL(Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
            REAL(Comm_free_keyval)(&key);
        }
    }

private:
    static int on_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
        void* buffer = nullptr;
        MPI_Count size = 0;
        if (REAL(Buffer_detach_c)(&buffer, &size) == MPI_SUCCESS && buffer != nullptr) {
            count(name);
        }
#endif
        return MPI_SUCCESS;
    }
};

}  // namespace shim
