// The public symbols that are hooked for Open MPI alone. window_hooks.cpp has the calls on a window.
#include "core/take.hpp"

namespace shim {

void prepare_to_start(bool /*is_session*/) { prepare_to_leave_mark(); }

void prepare_for_mends() {
    learn_the_insides();
    hook_libraries_below();
    if (!has_learnt_the_insides()) {
        say_job_stands_aside(unknown_layout);
    }
}

}  // namespace shim

using namespace shim;

TAKE(Type_vector, 5, VectorType, false, false)
TAKE(Type_create_hvector, 5, VectorType, true, false)
#if MPI_VERSION >= 4
TAKE(Type_vector_c, 5, VectorType, false, true)
TAKE(Type_create_hvector_c, 5, VectorType, true, true)
TAKE(Put_c, 8, LargeTransfer, true, false)
TAKE(Get_c, 8, LargeTransfer, false, false)
TAKE(Rput_c, 9, LargeTransfer, true, true)
TAKE(Rget_c, 9, LargeTransfer, false, true)

int LargeTransfer::start() const {
#define ARGUMENTS local.buffer, local.count, local.type, rank, displacement, target.count, target.type, window
    if (gives_request) {
        return is_put ? REAL(Rput_c)(ARGUMENTS, request) : REAL(Rget_c)(ARGUMENTS, request);
    }
    return is_put ? REAL(Put_c)(ARGUMENTS) : REAL(Get_c)(ARGUMENTS);
#undef ARGUMENTS
}
#endif
TAKE(Win_set_info, 2, SettingInfo)
