// test-with-progress, for sm-test-makes-no-progress.
//
// osc/sm's MPI_Win_test does not run the progress engine. An MPI_Win_test that says "not yet" now does, as
// those of the other components do. It sends nothing.
#include "internals.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "test-with-progress";

}  // namespace

bool wants_progress_in_test() { return needs<mend>(); }

int test_with_progress(MPI_Win window, int* done) {
    const int code = REAL(Win_test)(window, done);
    if (code == MPI_SUCCESS && *done == 0) {
        count(mend);
        make_progress();
    }
    return code;
}

}  // namespace shim
