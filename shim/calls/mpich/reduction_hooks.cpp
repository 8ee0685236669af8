// The hooks on the calls that reduce without a window. Only MPICH 4.0 needs them, and only to count.
#include "core/take.hpp"
#include "files/hooking.hpp"

static_assert(WATCHES_REDUCTIONS == shim::is_catalogued("mpich-unsigned-compared-signed"));

#if WATCHES_REDUCTIONS
namespace shim {
namespace {

template <typename Function, const char* name>
struct Reducing;

// All have the type and the reduction in the same places.
template <typename Source, typename Count, typename... Others, const char* name>
struct Reducing<int(Source, void*, Count, MPI_Datatype, MPI_Op, Others...), name> {
    static int run(Source source, void* result, Count count, MPI_Datatype type, MPI_Op op, Others... others) {
        static Next<int(Source, void*, Count, MPI_Datatype, MPI_Op, Others...)> real(name);
        Mends::tell(Reduction{type, op});
        return real.get()(source, result, count, type, op, others...);
    }
};

}  // namespace
}  // namespace shim

using namespace shim;

#define WATCH(name, arity)                                                \
    static constexpr char real_##name[] = "PMPI_" #name;                  \
    using Reducing_##name = Reducing<decltype(PMPI_##name), real_##name>; \
    WRAP(name, arity, is_counting, Reducing_##name::run)
#define WATCH_BOTH(name, arity) WATCH(name, arity) WATCH(name##_c, arity)

// ROMIO calls this one too.
struct AnyAllreduce : Taken<decltype(PMPI_Allreduce), InnerReduction> {
    static bool is_wanted() { return watches_files() || Taken::is_wanted(); }
    static bool concerns(WORDS_6(Word)) { return is_in_a_call() | Taken::concerns(WORDS_6()); }
};
WRAP_IF(Allreduce, 6, AnyAllreduce::is_wanted, AnyAllreduce::walk, AnyAllreduce)
WATCH(Allreduce_c, 6)
WATCH_BOTH(Iallreduce, 7)
WATCH_BOTH(Allreduce_init, 8)
WATCH_BOTH(Reduce, 7)
WATCH_BOTH(Ireduce, 8)
WATCH_BOTH(Reduce_init, 9)
WATCH_BOTH(Reduce_local, 5)
WATCH_BOTH(Reduce_scatter, 6)
WATCH_BOTH(Ireduce_scatter, 7)
WATCH_BOTH(Reduce_scatter_init, 8)
WATCH_BOTH(Reduce_scatter_block, 6)
WATCH_BOTH(Ireduce_scatter_block, 7)
WATCH_BOTH(Reduce_scatter_block_init, 8)
WATCH_BOTH(Scan, 6)
WATCH_BOTH(Iscan, 7)
WATCH_BOTH(Scan_init, 8)
WATCH_BOTH(Exscan, 6)
WATCH_BOTH(Iexscan, 7)
WATCH_BOTH(Exscan_init, 8)
#endif
