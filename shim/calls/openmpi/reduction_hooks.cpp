// The hooks on the collectives that reduce. A mend that has corrected the library's tables hears of such a
// call only while this process has a communicator with another job, whose tables may still be wrong.
#include <tuple>

#include "files/hooking.hpp"

namespace shim {
namespace {

bool corrects_reductions() { return is_on<CompareBySign>() || is_on<WrapSums>(); }

template <typename Function, const char* name>
struct Collective;

// All have the type and the reduction in the same places.
template <typename Source, typename Count, typename... Others, const char* name>
struct Collective<int(Source, void*, Count, MPI_Datatype, MPI_Op, Others...), name> {
    template <typename... Words>
    static bool concerns(Words... /*words*/) {
        return (*known::connections != 0) | (is_romios && is_in_a_call());
    }

    static int run(Source source, void* result, Count count, MPI_Datatype type, MPI_Op op, Others... others) {
        static Next<int(Source, void*, Count, MPI_Datatype, MPI_Op, Others...)> real(name);
        MPI_Comm communicator = std::get<MPI_Comm>(std::tuple(others...));
        if (communicator != nullptr && type != nullptr) {
            Mends::tell(CollectiveReduction{type, op, communicator});
        }
        if constexpr (is_romios) {
            if (is_in_a_call()) {
                return Mends::walk(InnerReduction{source, result, count, type, op, communicator});
            }
        }
        return real.get()(source, result, count, type, op, others...);
    }

    static bool is_wanted() { return corrects_reductions() || (is_romios && watches_files()); }

private:
    // ROMIO calls this one too.
    static constexpr bool is_romios = std::string_view(name) == "PMPI_Allreduce";
};

}  // namespace
}  // namespace shim

using namespace shim;

#define ONE_WIDTH(name, arity)                                                \
    static constexpr char real_##name[] = "PMPI_" #name;                      \
    using Collective_##name = Collective<decltype(PMPI_##name), real_##name>; \
    WRAP_IF(name, arity, Collective_##name::is_wanted, Collective_##name::run, Collective_##name)

#if MPI_VERSION >= 4
#define EACH_WIDTH(name, arity) ONE_WIDTH(name, arity) ONE_WIDTH(name##_c, arity)
#else
#define EACH_WIDTH ONE_WIDTH
#endif

#if OMPI_MAJOR_VERSION >= 5
#define PERSISTENT EACH_WIDTH
#else
#define PERSISTENT(name, arity)
#endif

#define EACH_FORM(name, nonblocking, arity, one_more, two_more) \
    EACH_WIDTH(name, arity) EACH_WIDTH(nonblocking, one_more) PERSISTENT(name##_init, two_more)

EACH_FORM(Allreduce, Iallreduce, 6, 7, 8)
EACH_FORM(Reduce, Ireduce, 7, 8, 9)
EACH_FORM(Reduce_scatter, Ireduce_scatter, 6, 7, 8)
EACH_FORM(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8)
EACH_FORM(Scan, Iscan, 6, 7, 8)
EACH_FORM(Exscan, Iexscan, 6, 7, 8)
