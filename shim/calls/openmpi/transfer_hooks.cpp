// The hooks on Open MPI's accumulates and requests. MPI_Put, MPI_Get and the flushes have none.
#include "../wrap.hpp"
#include "mends.hpp"

#define ORIGIN const void *origin, int origin_count, MPI_Datatype origin_type
#define RESULT void *result, int result_count, MPI_Datatype result_type
#define TARGET int rank, MPI_Aint displacement, int target_count, MPI_Datatype target_type

#define ACCUMULATION(fetches, result_side, request)                                           \
    {                                                                                         \
        side_of(origin, origin_count, origin_type), fetches, result_side, rank, displacement, \
            {nullptr, target_count, target_type}, op, window, request                         \
    }

namespace shim {
namespace {

Side side_of(const void* buffer, int count, MPI_Datatype type) {
    return {static_cast<char*>(const_cast<void*>(buffer)), count, type};
}

// Null where no mend but poll-with-progress can apply.
const WindowFacts* facts_for(const Accumulation& call) {
    const bool is_suspect = watch::has(call.window) || watch::has(call.target.type) ||
                            call.op == MPI_MAXLOC || call.op == MPI_MINLOC;
    return is_suspect && call.moves_data() ? facts_of(call.window) : nullptr;
}

int mended(const Accumulation& call) {
    if (call.op == MPI_NO_OP) {
        note_poll();
    }
    const WindowFacts* facts = facts_for(call);
    std::optional<int> code = facts != nullptr ? split_pairs(call, *facts) : std::nullopt;
    code = code || facts == nullptr ? code : with_plain_bounds(call, *facts);
    return code ? *code : call.start();
}

int accumulate(ORIGIN, TARGET, MPI_Op op, MPI_Win window) {
    return mended(ACCUMULATION(false, Side(), nullptr));
}

int raccumulate(ORIGIN, TARGET, MPI_Op op, MPI_Win window, MPI_Request* request) {
    return mended(ACCUMULATION(false, Side(), request));
}

int get_accumulate(ORIGIN, RESULT, TARGET, MPI_Op op, MPI_Win window) {
    return mended(ACCUMULATION(true, side_of(result, result_count, result_type), nullptr));
}

int rget_accumulate(ORIGIN, RESULT, TARGET, MPI_Op op, MPI_Win window, MPI_Request* request) {
    return mended(ACCUMULATION(true, side_of(result, result_count, result_type), request));
}

Accumulation of_one_element(const void* origin, void* result, MPI_Datatype type, int rank,
                            MPI_Aint displacement, MPI_Op op, MPI_Win window) {
    return {side_of(origin, 1, type),
            true,
            side_of(result, 1, type),
            rank,
            displacement,
            {nullptr, 1, type},
            op,
            window,
            nullptr};
}

int fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                 MPI_Op op, MPI_Win window) {
    if (op == MPI_NO_OP) {
        note_poll();
    }
    const Accumulation call = of_one_element(origin, result, type, rank, displacement, op, window);
    const WindowFacts* facts = facts_for(call);
    std::optional<int> code = facts != nullptr ? split_pairs(call, *facts) : std::nullopt;
    code = code || facts == nullptr ? code : fetch_by_accumulate(call, *facts);
    return code ? *code
                : finish_fetch(REAL(Fetch_and_op)(origin, result, type, rank, displacement, op, window), rank,
                               window);
}

int compare_and_swap(const void* origin, const void* compared, void* result, MPI_Datatype type, int rank,
                     MPI_Aint displacement, MPI_Win window) {
    note_poll();
    const Accumulation call = of_one_element(origin, result, type, rank, displacement, MPI_REPLACE, window);
    const WindowFacts* facts = call.moves_data() && may_swap_under_lock(type) ? facts_of(window) : nullptr;
    const std::optional<int> code = facts != nullptr ? swap_under_lock(call, compared, *facts) : std::nullopt;
    return code ? *code
                : finish_fetch(
                      REAL(Compare_and_swap)(origin, compared, result, type, rank, displacement, window),
                      rank, window);
}

bool mends_requests() { return wants_requests_paced() || wants_completion_at_once(); }

bool loses_its_request(MPI_Win window, int rank, MPI_Datatype type, MPI_Datatype target_type) {
    constexpr int release = OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION;
    if (release < 500 && watch::has(window) && wants_completion_at_once() && rank != MPI_PROC_NULL) {
        if (const WindowFacts* facts = facts_of(window);
            facts != nullptr && facts->component == Component::ucx) {
            return facts->is_dynamic;
        }
    }
    return release < 401 && goes_in_pieces(rank, type, target_type) &&
           component_of(window) == Component::rdma;
}

// `with_request` and `plain` are the library's calls in one direction.
template <auto with_request, auto plain, typename Buffer>
int request_transfer(Buffer* buffer, int count, MPI_Datatype type, TARGET, MPI_Win window,
                     MPI_Request* request) {
    if (loses_its_request(window, rank, type, target_type)) {
        return complete_at_once(
            plain()(buffer, count, type, rank, displacement, target_count, target_type, window), rank, window,
            request);
    }
    return pace_requests(
        with_request()(buffer, count, type, rank, displacement, target_count, target_type, window, request),
        window);
}

auto* real_rput() { return REAL(Rput); }
auto* real_put() { return REAL(Put); }
auto* real_rget() { return REAL(Rget); }
auto* real_get() { return REAL(Get); }
constexpr auto rput = request_transfer<real_rput, real_put, const void>;
constexpr auto rget = request_transfer<real_rget, real_get, void>;

}  // namespace
}  // namespace shim

// The places of the reduction and the window.
WRAP_IF(Accumulate, 9, shim::always, shim::accumulate, WATCHED(7, 8))
WRAP_IF(Raccumulate, 10, shim::always, shim::raccumulate, WATCHED(7, 8))
WRAP_IF(Get_accumulate, 12, shim::always, shim::get_accumulate, WATCHED(10, 11))
WRAP_IF(Rget_accumulate, 13, shim::always, shim::rget_accumulate, WATCHED(10, 11))
WRAP_IF(Fetch_and_op, 7, shim::always, shim::fetch_and_op, WATCHED(5, 6))
WRAP(Compare_and_swap, 7, shim::always, shim::compare_and_swap)
WRAP(Rput, 9, shim::mends_requests, shim::rput)
WRAP(Rget, 9, shim::mends_requests, shim::rget)

// Only where it is needed, since osc/sm's put and get come this way.
#if OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION == 0
HOOK int ompi_datatype_sndrcv(const void* source, int source_count, MPI_Datatype source_type, void* target,
                              int target_count, MPI_Datatype target_type) {
    static shim::Next<shim::LocalCopy> next("ompi_datatype_sndrcv");
    auto* const copy = next.get();
    return source_type == target_type
               ? copy(source, source_count, source_type, target, target_count, target_type)
               : shim::copy_through_buffer(copy, shim::side_of(source, source_count, source_type),
                                           shim::side_of(target, target_count, target_type));
}
#endif

#if OMPI_MAJOR_VERSION < 5
#define UCX_TRANSFER(name)                                                                                 \
    HOOK int name(void* endpoint, void* buffer, std::size_t size, std::uint64_t address, void* key) {      \
        static shim::Next<int(void*, void*, std::size_t, std::uint64_t, void*)> next(#name);               \
        if (!shim::transfers_are_emulated.load(std::memory_order_relaxed)) {                               \
            return next.get()(endpoint, buffer, size, address, key);                                       \
        }                                                                                                  \
        return shim::finish_emulated_transfer(next.get()(endpoint, buffer, size, address, key), endpoint); \
    }

UCX_TRANSFER(ucp_put_nbi)
UCX_TRANSFER(ucp_get_nbi)
#endif
