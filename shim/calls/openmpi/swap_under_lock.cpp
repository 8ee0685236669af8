// swap-under-lock, for compare-and-swap-crash, ucx-atomics-by-width and rdma-short-accumulate.
//
// An MPI_Get_accumulate with a reduction of ours does the compare-and-swap. Both components run that
// reduction before the call returns.
//
// Where osc/rdma swaps through the transport it takes no lock, and so is atomic only against the transport's
// other atomics. The cure of rdma-short-accumulate does away with those, so then every swap must take the
// lock, in every rank: there the mend is collective.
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

MPI_Datatype integer_of(int size) {
    if (size > 2) {
        return size == 8 ? MPI_UINT64_T : MPI_UINT32_T;
    }
    return size == 2 ? MPI_UINT16_T : MPI_UINT8_T;
}

unsigned sizes_to_swap(const WindowFacts& facts) {
    constexpr bool is_old = OMPI_MAJOR_VERSION < 5;
    if (facts.component == Component::ucx && needs<mend>()) {
        return is_old ? 1 + 2 : 0;
    }
    if (facts.component != Component::rdma || !needs<mend>() ||
        !(facts.is_mapped_by_all || whole_job_is_guarded())) {
        return 0;
    }
    if (is_old) {
        return 8;
    }
    return facts.is_on_one_node ? 0 : 4 + 8;
}

std::atomic<unsigned> sizes_of_any_window{0};

// 0 unless it is among these.
int size_among(unsigned sizes, MPI_Datatype type) {
    int size = 0;
    if (sizes != 0) {
        REAL(Type_size)(type, &size);
    }
    return (sizes & size) != 0 && (size & (size - 1)) == 0 ? size : 0;
}

}  // namespace

void choose_sizes_to_swap(WindowFacts& facts) {
    facts.sizes_to_swap = sizes_to_swap(facts);
    sizes_of_any_window |= facts.sizes_to_swap;
}

bool may_swap_under_lock(MPI_Datatype type) { return size_among(sizes_of_any_window, type) != 0; }

std::optional<int> swap_under_lock(const Accumulation& call, const void* compared, const WindowFacts& facts) {
    const int size = size_among(facts.sizes_to_swap, call.target.type);
    if (size == 0 || swap_if_equal.handle() == nullptr) {
        return std::nullopt;
    }
    count(mend);
    Accumulation swap = call;
    swap.op = swap_if_equal.handle();
    swap.origin.type = swap.result.type = swap.target.type = integer_of(size);
    comparison = {compared, size};
    return swap.start();
}

}  // namespace shim
