// compare-by-sign, for offset-compared-unsigned and unsigned-long-compared-signed.
//
// Open MPI's table leads these two types to reduction functions of the other signedness. This corrects the
// two entries, once, so it holds for derived types too and no call costs more.
#include "internals.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "compare-by-sign";

}  // namespace

void correct_comparisons() {
    static std::atomic<bool> done{false};
    if (done.load(std::memory_order_relaxed) || !needs<mend>()) {
        return;
    }
    if (sizeof(MPI_Offset) == 8 && reduce_like(MPI_OFFSET, MPI_INT64_T)) {
        log(mend, "corrected", "MPI_OFFSET");
    }
    if (sizeof(unsigned long) == 8 && reduce_like(MPI_UNSIGNED_LONG, MPI_UINT64_T)) {
        log(mend, "corrected", "MPI_UNSIGNED_LONG");
    }
    done = true;
}

}  // namespace shim
