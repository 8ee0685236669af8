// The head count's marks in the store of PMIx. Open MPI 3 and 4 may have a PMIx of their own, with a prefix
// before each symbol, so a mark goes to whichever PMIx the library commits its own keys to.
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/head_count.hpp"
#include "core/wrap.hpp"
#include "openmpi/abi/layouts.hpp"

namespace shim {
namespace {

constexpr const char* key = "rmaguard.mark";
bool is_due = false;
int (*get)(const PmixProcess*, const char*, const PmixInfo*, std::size_t, PmixValue**) = nullptr;

template <typename Function>
Function* function_of(const char* prefix, const char* name) {
    Text symbol;
    symbol << prefix << name;
    return reinterpret_cast<Function*>(find_next_definition(symbol.c_str()));
}

bool is_set(const char* symbol) {
    const auto* const flag = static_cast<const bool*>(find_first_definition(symbol));
    return flag != nullptr && *flag;
}

void leave_mark(const char* prefix) {
    constexpr std::uint8_t for_every_node = 3;
    // osc/pt2pt serves no process with threads, and the user's own choice of components stands.
    own_mark |= is_set("ompi_mpi_thread_multiple") || getenv("OMPI_MCA_osc") != nullptr ? refuses_pt2pt : 0;
    PmixValue value{PmixValue::of_64_bits, {own_mark}};
    auto* const put = function_of<int(std::uint8_t, const char*, PmixValue*)>(prefix, "PMIx_Put");
    if (put != nullptr && getenv("PMIX_NAMESPACE") != nullptr && put(for_every_node, key, &value) == 0) {
        get = function_of<std::remove_pointer_t<decltype(get)>>(prefix, "PMIx_Get");
    }
}

std::uint64_t read_mark(int rank, const char* directive) {
    PmixProcess process{{}, static_cast<std::uint32_t>(rank)};
    const char* const job = getenv("PMIX_NAMESPACE");
    std::strncpy(process.job, job != nullptr ? job : "", sizeof process.job - 1);
    PmixInfo info{{}, 0, {PmixValue::of_truth, {}}};
    std::strncpy(info.key, directive, sizeof info.key - 1);
    const bool yes = true;
    std::memcpy(info.value.data, &yes, sizeof yes);
    PmixValue* value = nullptr;
    const std::uint64_t mark =
        get(&process, key, &info, 1, &value) == 0 && value != nullptr ? *value->data : 0;
    std::free(value);
    return mark;
}

}  // namespace

void prepare_to_leave_mark() { is_due = own_mark != 0; }

// Without this setting the library may skip the fence. One that it runs in the background, as 6.0 does, has
// ended before MPI has started.
bool can_read_marks() { return get != nullptr && is_set("opal_pmix_collect_all_data"); }

// Without a directive the launcher would wait for a key that is missing. Some PMIx do not bring the keys of
// other nodes in the fence, and the second directive fetches all that the rank has committed.
std::uint64_t mark_of(int rank) {
    const std::uint64_t mark = read_mark(rank, "pmix.immediate");
    return mark != 0 ? mark : read_mark(rank, "pmix.get.refresh");
}

}  // namespace shim

#define COMMIT(prefix)                                        \
    HOOK int prefix##PMIx_Commit() {                          \
        static shim::Next<int()> next(#prefix "PMIx_Commit"); \
        if (std::exchange(shim::is_due, false)) {             \
            shim::leave_mark(#prefix);                        \
        }                                                     \
        return next.get() != nullptr ? next.get()() : -1;     \
    }

COMMIT()
#if OMPI_MAJOR_VERSION == 3
COMMIT(OPAL_MCA_PMIX2X_)
#elif OMPI_MAJOR_VERSION == 4
COMMIT(OPAL_MCA_PMIX3X_)
#endif
