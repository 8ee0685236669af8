// swap-under-lock, for compare-and-swap-crash and ucx-atomics-by-width.
//
// Where the component's own compare-and-swap fails, an MPI_Get_accumulate with a reduction of ours does it.
// Both components run that reduction before the call returns.
#include <cstring>

#include "internals.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "swap-under-lock";

struct Comparison {
    const void* value;
    int size;
};

__attribute__((tls_model("initial-exec"))) thread_local Comparison comparison;

OwnReduction swap_if_equal([](const void* origin, void* target, const int*, void*, void*) {
    if (std::memcmp(target, comparison.value, comparison.size) == 0) {
        std::memcpy(target, origin, comparison.size);
    }
});

}  // namespace

std::optional<int> swap_under_lock(const Accumulation& call, const void* compared, const WindowFacts& facts) {
    const bool local_rdma = facts.component == Component::rdma && facts.is_mapped_by_all;
    if (OMPI_MAJOR_VERSION >= 5 || !(local_rdma || facts.component == Component::ucx) || !needs<mend>()) {
        return std::nullopt;
    }
    int size = 0;
    REAL(Type_size)(call.target.type, &size);
    if (!(local_rdma ? size == 8 : size == 1 || size == 2) || swap_if_equal.handle() == nullptr) {
        return std::nullopt;
    }
    count(mend);
    Accumulation swap = call;
    swap.op = swap_if_equal.handle();
    swap.origin.type = swap.result.type = swap.target.type =
        size == 8 ? MPI_UINT64_T : (size == 2 ? MPI_UINT16_T : MPI_UINT8_T);
    comparison = {compared, size};
    return swap.start();
}

}  // namespace shim
