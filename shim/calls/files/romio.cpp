// Turns the calls that ROMIO makes on its way into facts of the current call, and calls that a mend can take.
#include "files/hooking.hpp"

namespace shim {

bool InnerReduction::is_a_maximum_of_the_file() const {
    int ranks = 0;
    return current_call.file != nullptr && current_call.file->back_end == BackEnd::romio && count == 1 &&
           operation == MPI_MAX && REAL(Comm_size)(communicator, &ranks) == MPI_SUCCESS && ranks > 1;
}

int InnerReduction::start() const {
    if (is_a_maximum_of_the_file()) {
        current_call.has_counted_rounds = true;
        current_call.exchanges = 0;
    }
    return REAL(Allreduce)(source, result, count, type, operation, communicator);
}

namespace {

struct InsideACall {
    template <typename... Words>
    static bool concerns(Words... /*words*/) {
        return is_in_a_call();
    }
};

template <typename Call, typename... Parameters>
int walk(Parameters... arguments) {
    return Mends::walk(Call{arguments...});
}

}  // namespace

template <>
inline constexpr bool is_inner<InsideACall> = true;

}  // namespace shim

using namespace shim;

// Hooks the PMPI_ name alone.
#define WRAP_INNER(name, arity, inner)                                                               \
    static constexpr char name_##name[] = "PMPI_" #name;                                             \
    using Wrap_##name = Wrap<decltype(PMPI_##name), watches_files, InsideACall, inner, name_##name>; \
    WRAP_ENTRY(PMPI_##name, name, arity, true)

#if !WATCHES_REDUCTIONS
WRAP_INNER(Allreduce, 6, walk<InnerReduction>)
#endif
WRAP_INNER(Allgather, 7, walk<InnerGathering>)
WRAP_INNER(Bcast, 5, walk<InnerBroadcast>)
WRAP_INNER(Alltoall, 7, walk<InnerExchange>)

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 6
// Open MPI keeps ROMIO's handle behind its own.
HOOK void* ADIO_Open(WORDS_12(Word)) {
    static Next<void*(WORDS_12(Word))> next("ADIO_Open");
    void* const file = next.get()(WORDS_12());
    if (current_call.step == Step::open) {
        Opened& opened = state_of_call<Opened>();
        opened.romios = opened.romios != nullptr ? opened.romios : file;
    }
    return file;
}
#endif
