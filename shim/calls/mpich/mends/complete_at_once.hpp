// Sends an `MPI_Rget` of a noncontiguous type as a fetch with `MPI_NO_OP`, whose request is right, or with
// mixed element types flushes it. Over libfabric it sends an `MPI_Rput` with gaps as an accumulate with
// `MPI_REPLACE`.
//
// ch4 loses the request of such a transfer. The atomic call is a message, and still returns at once. A put
// that cannot become one is left alone, since many are right and a flush would make them wait.
#pragma once

#include <utility>

#include "core/handle_table.hpp"
#include "mpich/anatomy.hpp"
#include "mpich/calls.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct CompleteAtOnce : Mend {
    static constexpr std::string_view name = "complete-at-once";

    static signed char follow(const UcxWorkerCreation& call, Rest<UcxWorkerCreation> rest) {
        has_ucx = true;
        return rest(call);
    }

    // Under UCX only a window that it has registered takes that way, and otherwise only one across nodes.
    static int follow(const Creation& call, Rest<Creation> rest) {
        registration = Registration::awaited;
        const int code = rest(call);
        const bool is_registered = std::exchange(registration, Registration::none) == Registration::seen;
        if (code == MPI_SUCCESS) {
            own_ranks.remove(*call.window);
            const bool is_affected =
                is_registered || (!has_ucx && asked_once([] { return may_span_nodes(); }));
            if (int* rank = is_affected ? own_ranks.add(*call.window) : nullptr) {
                REAL(Comm_rank)(call.communicator, rank);
            }
        }
        return code;
    }

    static bool concerns(const UcxRegistration& /*call*/) { return registration == Registration::awaited; }

    static signed char follow(const UcxRegistration& call, Rest<UcxRegistration> rest) {
        registration = registration == Registration::none ? registration : Registration::seen;
        return rest(call);
    }

    template <bool puts>
    static bool concerns(const WithRequest<puts>& call) {
        return !is_known_contiguous(call.target_type) || !is_known_contiguous(call.type);
    }

    template <bool puts>
    static std::string_view defect_of(const WithRequest<puts>& /*call*/) {
        return puts ? defect_of_puts : "mpich-request-completes-early";
    }

    template <bool puts>
    static bool triggers(const WithRequest<puts>& call) {
        if (puts && (has_ucx || !(loses_puts || asked_once([] { return is_added<CompleteAtOnce>(); })))) {
            return false;
        }
        const int* own_rank = own_ranks.find(call.window);
        if (own_rank == nullptr || call.rank == *own_rank || call.rank == MPI_PROC_NULL || call.count <= 0 ||
            call.type == MPI_DATATYPE_NULL || call.target_type == MPI_DATATYPE_NULL) {
            return false;
        }
        if constexpr (puts) {
            return (has_gaps(call.type) || has_gaps(call.target_type)) && can_be_atomic(call);
        }
        return !is_contiguous(call.target_type) || !is_contiguous(call.type);
    }

    static int act(const RequestPut& call, Rest<RequestPut> /*rest*/) { return call.start_as_atomic(); }

    static int act(const RequestGet& call, Rest<RequestGet> /*rest*/) {
        if (can_be_atomic(call)) {
            return call.start_as_atomic();
        }
        int code = call.start_without_request();
        code = code == MPI_SUCCESS ? REAL(Win_flush_local)(call.rank, call.window) : code;
        return code == MPI_SUCCESS ? REAL(Rget)(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, 0, MPI_BYTE,
                                                call.window, call.request)
                                   : code;
    }

private:
    static constexpr std::string_view defect_of_puts = "mpich-ofi-request-with-gaps";
    static constexpr bool loses_puts = is_catalogued(defect_of_puts);

    enum class Registration { none, awaited, seen };
    static inline PER_THREAD Registration registration = Registration::none;
    static inline HandleTable<int> own_ranks;
    static inline std::atomic<bool> has_ucx{false};

    // Unlike a put or a get, an atomic call moves all of the target's type, whatever the other side holds.
    template <bool puts>
    static bool can_be_atomic(const WithRequest<puts>& call) {
        const Anatomy target = anatomy_of(call.target_type);
        return target.element != MPI_DATATYPE_NULL && target.element != MPI_PACKED &&
               !target.has_awkward_element() && target.element == anatomy_of(call.type).element &&
               call.count * size_of(call.type) == call.target_count * size_of(call.target_type);
    }

    static bool has_gaps(MPI_Datatype type) {
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        REAL(Type_get_extent_x)(type, &lower, &extent);
        return size_of(type) != extent;
    }

    // Decoding a type costs more than a transfer. An attribute says when its handle may become another
    // type's.
    static inline std::atomic<MPI_Datatype> contiguous_types[256]{};
    static std::atomic<MPI_Datatype>& slot_of(MPI_Datatype type) { return contiguous_types[hash_of(type)]; }

    static bool is_known_contiguous(MPI_Datatype type) {
        return is_built_in(type) || slot_of(type).load(std::memory_order_relaxed) == type;
    }

    static bool is_contiguous(MPI_Datatype type) {
        static std::atomic<int> key{MPI_KEYVAL_INVALID};
        if (is_known_contiguous(type) || !anatomy_of(type).is_plainly_contiguous) {
            return is_known_contiguous(type);
        }
        const auto on_free = [](MPI_Datatype freed, int, void*, void*) -> int {
            slot_of(freed).compare_exchange_strong(freed, MPI_Datatype{});
            return MPI_SUCCESS;
        };
        // The key would not outlive a session.
        if (int made = key; has_world() && (made != MPI_KEYVAL_INVALID ||
                                            REAL(Type_create_keyval)(MPI_TYPE_NULL_COPY_FN, on_free, &made,
                                                                     nullptr) == MPI_SUCCESS)) {
            key = made;
            REAL(Type_set_attr)(type, made, nullptr);
            slot_of(type) = type;
        }
        return true;
    }
};

}  // namespace shim
