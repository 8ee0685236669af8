// Does an `MPI_Compare_and_swap` that would go wrong as an `MPI_Get_accumulate` with a reduction of its own.
//
// osc/rdma crashes on a swap of 8 bytes in memory that the caller has mapped, and osc/ucx gets any width but
// 4 and 8 wrong. An MPI_Get_accumulate with a reduction of ours does such a swap. On mapped memory that
// reduction is the processor's own swap, and so atomic against the transport's, which take no lock.
#pragma once

#include "openmpi/window_state.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct MappedPart {
    int own_rank;
};

struct SwapUnderLock : KeepsForEachWindow<MappedPart> {
    static constexpr std::string_view name = "swap-under-lock";
    static constexpr bool is_possible =
        release < version(5, 0);  // From 5.0 on, osc/ucx swaps every width itself.
    static constexpr unsigned windows = osc::mapped | osc::rdma | osc::ucx;
    using KeepsForEachWindow::note;

    static void note(const Made& made) {
        rdma_crashes = rdma_crashes || asked_once([] { return is_added<SwapUnderLock>(); });
        if (made.kind == osc::rdma && rdma_crashes && is_on_one_node(made.communicator)) {
            if (MappedPart* part = states.add(made.window)) {
                REAL(Comm_rank)(made.communicator, &part->own_rank);
            }
        }
    }

    static bool concerns(const Swap& call) {
        const std::size_t size = facts_of(call.type).size;
        return call.kind == osc::ucx ? size <= 2 : rdma_crashes && size == 8;
    }

    static bool triggers(const Swap& call) {
        const MappedPart* part = call.kind == osc::rdma ? states.find(call.window) : nullptr;
        return concerns(call) && (call.kind != osc::rdma || (part != nullptr && part->own_rank == call.rank));
    }

    // The operands are copied first, so the result may be the variable of either.
    static int act(const Swap& call, Rest<Swap> /*rest*/) {
        static OwnReduction swap_if_equal(
            [](const void* origin, void* target, int*, MPI_Datatype* type, void*) {
                const std::size_t size = facts_of(*type).size;
                size == 8
                    ? swap<std::uint64_t>(origin, target)
                    : (size == 2 ? swap<std::uint16_t>(origin, target) : swap<std::uint8_t>(origin, target));
            });
        const std::size_t size = facts_of(call.type).size;
        MPI_Datatype type = size == 8 ? MPI_UINT64_T : (size == 2 ? MPI_UINT16_T : MPI_UINT8_T);
        std::uint64_t origin = 0;
        std::uint64_t unused = 0;
        copy({call.origin, 1, type}, {&origin, 1, type});
        copy({call.compared, 1, type}, {&compared_then_found, 1, type});
        MPI_Op op = swap_if_equal.handle();
        const int code = op == nullptr ? MPI_ERR_NO_MEM
                                       : library_for(call.kind).get_accumulate(
                                             &origin, 1, type, &unused, 1, type, call.rank, call.displacement,
                                             1, type, op, call.window);
        return code == MPI_SUCCESS ? copy({&compared_then_found, 1, type}, {call.result, 1, type}) : code;
    }

    static std::string_view defect_of(const Swap& call) {
        return call.kind == osc::ucx ? "ucx-atomics-by-width" : "compare-and-swap-crash";
    }

private:
    static inline bool rdma_crashes = is_catalogued("compare-and-swap-crash");
    static inline PER_THREAD std::uint64_t compared_then_found;

    template <typename Number>
    static void swap(const void* origin, void* target) {
        __atomic_compare_exchange(
            static_cast<Number*>(target), reinterpret_cast<Number*>(&compared_then_found),
            static_cast<Number*>(const_cast<void*>(origin)), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    }
};

}  // namespace shim
