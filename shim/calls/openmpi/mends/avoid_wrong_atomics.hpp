// Does a short accumulate with compare-and-swap, or with a get and a put, where the transport's atomics would
// get it wrong. It cannot see the values, so that includes every `MPI_MAX` and `MPI_MIN` of unsigned
// integers, and over libfabric of all.
//
// osc/rdma gives each short run of an accumulate on integers of 4 or 8 bytes to the transport's atomics.
// Where those would compute it wrongly, or the component would lose what they fetch, the call takes the way
// of a long one. Both ways take the same lock, so it stays atomic against the accumulates that are left
// alone. But the atomics are atomic against MPI_Compare_and_swap too, and programs count on that. So a few
// predefined integers, which are all that a swap can address, are swapped in.
#pragma once

#include "openmpi/abi/own_peer.hpp"
#include "openmpi/at_origin.hpp"
#include "openmpi/by_swaps.hpp"

namespace shim {

struct AvoidWrongAtomics : Mend {
    static constexpr std::string_view name = "avoid-wrong-atomics";
    static constexpr unsigned windows = osc::rdma;

    static void note(const Made& made) {
        swaps_skip_the_lock = swaps_skip_the_lock || !is_on_one_node(made.communicator);
        for (MPI_Datatype type :
             {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT32_T, MPI_UINT64_T}) {
            unsigned_types |= bit_of(facts_of(type));
        }
        // The parameters of a transport that has found no device are gone.
        has_ofi = asked_once([] { return parameter("btl_ofi_mode", -1) >= 0; });
    }

    // Most calls are on a few predefined elements, and right.
    static bool concerns(const Accumulation& call) {
        constexpr std::size_t surely_one_piece = 256;
        const TypeFacts& type = facts_of(call.target.type);
        const bool is_usual =
            call.op == known::replace || (type.is_predefined() && !computes_wrongly(call.op, type));
        return call.reads_origin() &&
               (!is_usual ||
                (is_old && call.fetches() && (call.target.bytes() > surely_one_piece || !call.is_plain())));
    }

    static bool triggers(const Accumulation& call) {
        MPI_Datatype element =
            call.reads_origin() && call.moves_data() ? element_of(call.target.type) : nullptr;
        return element != nullptr && may_use_atomics(call.op, facts_of(element)) &&
               (computes_wrongly(call.op, facts_of(element)) ||
                (is_old && call.fetches() && !goes_in_one_piece(call))) &&
               may_have_a_short_run(call, facts_of(element).size);
    }

    static std::string_view defect_of(const Accumulation& call) {
        const bool aborts = is_old && has_ofi && call.op != known::sum && call.op != known::replace;
        return aborts ? "ofi-lacks-atomics" : "rdma-short-accumulate";
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        if (call.request != nullptr) {
            *call.request = known::complete_request;
        }
        if (const MPI_Aint step = step_of_swaps(call); step != 0) {
            return reduce_by_swaps(call, step, rest);
        }
        Accumulation rerouted = call;
        const OriginApart origin(rerouted);
        // Given no result, 4.1 allocates one for the atomics, and loses it when they turn the call down.
        alignas(16) char unwanted[longest_piece];
        if (is_old && !call.fetches() && call.is_plain() && call.target.bytes() <= sizeof unwanted) {
            rerouted.result = {unwanted, call.target.count, call.target.type};
        }
        // The lock is held until the put is seen to finish. The atomics would not have left it held.
        MPI_Request request = nullptr;
        rerouted.request = &request;
        const int code = reduce_at_origin(rerouted, rest);
        return code == MPI_SUCCESS ? REAL(Wait)(&request, MPI_STATUS_IGNORE) : code;
    }

private:
    static constexpr bool is_old = release < version(5, 0);
    static constexpr std::size_t longest_piece = 4096;  // by default

    static inline std::atomic<bool> swaps_skip_the_lock{is_old};  // From 5.0 on, they take it within a node.

    // 0 where swaps cannot do the call, or need not. The library itself uses no atomics on a rank's own part.
    static MPI_Aint step_of_swaps(const Accumulation& call) {
        const TypeFacts& type = facts_of(call.target.type);
        MPI_Group group = MPI_GROUP_NULL;
        int own_rank = 0;
        if (!swaps_skip_the_lock || !call.is_plain() || !type.is_integer() ||
            call.target.count > most_swapped || !computes_wrongly(call.op, type) ||
            REAL(Win_get_group)(call.window, &group) != MPI_SUCCESS) {
            return 0;
        }
        REAL(Group_rank)(group, &own_rank);
        REAL(Group_free)(&group);
        const MPI_Aint unit = call.target.count == 1 ? 1 : common_unit_of(call.window);
        return call.rank != own_rank && unit > 0 && type.extent() % unit == 0 ? type.extent() / unit : 0;
    }

    static bool is_logical(MPI_Op op) { return op == known::land || op == known::lor || op == known::lxor; }
    static bool is_bitwise(MPI_Op op) { return op == known::band || op == known::bor || op == known::bxor; }
    static bool compares(MPI_Op op) { return op == known::max || op == known::min; }

    static bool may_use_atomics(MPI_Op op, const TypeFacts& element) {
        return (element.size == 4 || element.size == 8) &&
               (element.is_integer() || (is_old && element.is_complex())) &&
               (op == known::sum || op == known::replace || compares(op) || is_logical(op) || is_bitwise(op));
    }

    static inline std::atomic<std::uint64_t> unsigned_types{0};
    static inline std::atomic<bool> has_ofi{false};
    static std::uint64_t bit_of(const TypeFacts& element) {
        return std::uint64_t{1} << element.identifier % 64U;
    }

    // MPI_OFFSET has the identifier of an unsigned type, but only its kernels take it for one.
    static bool computes_wrongly(MPI_Op op, const TypeFacts& element) {
        if (op == known::sum) {
            return element.is_complex();
        }
        if (compares(op)) {
            return has_ofi.load(std::memory_order_relaxed) ||
                   ((unsigned_types.load(std::memory_order_relaxed) & bit_of(element)) != 0 &&
                    &element != &facts_of(known::offset));
        }
        return is_logical(op) ||
               (is_bitwise(op) && (is_old ? has_ofi.load(std::memory_order_relaxed) : element.size == 8));
    }

    static std::size_t piece() {
        static std::atomic<std::size_t> bytes{0};
        if (bytes == 0) {
            bytes = std::max(parameter("osc_rdma_buffer_size", 8 * longest_piece) / 8, 1);
        }
        return bytes;
    }

    static bool goes_in_one_piece(const Accumulation& call) {
        return call.is_plain() && call.target.bytes() <= piece();
    }

    // The user's own limit of 0 leaves the atomics out, and so this mend.
    static bool may_have_a_short_run(const Accumulation& call, std::size_t element_size) {
        static std::atomic<int> limit{-1};
        if (limit < 0) {
            limit = std::max(parameter("osc_rdma_network_max_amo", 32), 0);
        }
        if (!call.origin.is_contiguous() || !call.target.is_contiguous()) {
            return limit > 0;
        }
        const std::size_t bytes = call.target.bytes();
        const std::size_t last_run = bytes % piece() != 0 ? bytes % piece() : piece();
        return last_run / element_size <= static_cast<std::size_t>(limit);
    }
};

}  // namespace shim
