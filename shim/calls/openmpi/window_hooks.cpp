// Hooks the calls on each new window, in its own Module. A call that no mend takes on that kind of window
// goes straight to the library, as without the guard.
#include <cstring>

#include "list.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

template <typename M, typename Call, typename = void>
constexpr bool chooses_windows = false;
template <typename M, typename Call>
constexpr bool chooses_windows<M, Call, std::void_t<decltype(M::wants(Hook<Call>(), nullptr))>> = true;

template <osc::Kind kind, typename Call, auto member>
struct Slot;

template <osc::Kind kind, typename Call, typename... Parameters, int (*Module::*member)(Parameters...)>
struct Slot<kind, Call, member> {
    using Takers = Mends::Taking<Call, kind>;

    static int walk(Parameters... arguments) { return Takers::walk(Call{kind, arguments...}); }

    // With a branch here, GCC would copy the arguments that are on the stack.
    __attribute__((flatten)) static int sift(Parameters... arguments) {
        return routes[Takers::concerns(Call{kind, arguments...})](arguments...);
    }

    static void hook(Module& module, MPI_Win window) {
        if constexpr (!Takers::is_empty) {
            const auto wants = [&](auto* mend) {
                using M = std::remove_pointer_t<decltype(mend)>;
                if constexpr (chooses_windows<M, Call>) {
                    return M::wants(Hook<Call>{kind}, window);
                } else {
                    return true;
                }
            };
            if (Takers::has_one_awake(wants)) {
                routes[0] = library_for(kind).*member;
                module.*member = sift;
            }
        }
    }

    static inline int (*volatile routes[2])(Parameters...) = {nullptr, walk};
};

template <osc::Kind kind>
int free_window(MPI_Win window) {
    const int code = Mends::Taking<Freeing, kind>::walk(Freeing{kind, window});
    if (code == MPI_SUCCESS) {
        Mends::tell<kind>(Freed{window});
    }
    return code;
}

template <osc::Kind kind>
void hook(MPI_Win window) {
    Module& module = *end_of(window)->module;
#define SLOT(Call, member) Slot<kind, Call, &Module::member>::hook(module, window)
    SLOT(SharedQuery, shared_query);
    SLOT(Attach, attach);
    SLOT(Put, put);
    SLOT(Get, get);
    SLOT(RequestPut, rput);
    SLOT(RequestGet, rget);
    SLOT(Accumulation, accumulate);
    SLOT(Accumulation, raccumulate);
    SLOT(Accumulation, get_accumulate);
    SLOT(Accumulation, rget_accumulate);
    SLOT(Accumulation, fetch_and_op);
    SLOT(Swap, compare_and_swap);
    SLOT(Post, post);
    SLOT(Start, start);
    SLOT(Complete, complete);
    SLOT(Test, test);
    SLOT(Lock, lock);
    SLOT(Unlock, unlock);
    SLOT(LockAll, lock_all);
    SLOT(Flush, flush);
    SLOT(FlushLocal, flush_local);
    SLOT(FlushAll, flush_all);
    SLOT(FlushLocalAll, flush_local_all);
#undef SLOT
    module.free = free_window<kind>;
}

// Calls `use` with the kind as a constant.
template <typename Use>
void with_kind(osc::Kind kind, Use use) {
#define KIND(constant) kind == (constant) ? use(std::integral_constant<osc::Kind, constant>()) : void()
    KIND(osc::sm), KIND(osc::lone), KIND(osc::mapped), KIND(osc::rdma), KIND(osc::ucx), KIND(osc::pt2pt);
#undef KIND
}

// 0 stands for a component that is not known. osc/sm serves a created window only for lone-window.
unsigned kind_of(std::string_view component, const Creation& creation) {
    if (component == "sm") {
        const bool is_lone = LoneWindow::states.find(*creation.window) != nullptr;
        return is_lone ? osc::lone : creation.allocates() ? unsigned{osc::sm} : 0;
    }
    if (component == "rdma") {
        return creation.allocates() && is_on_one_node(creation.communicator) ? osc::mapped : osc::rdma;
    }
    return component == "ucx" ? osc::ucx : component == "pt2pt" ? unsigned{osc::pt2pt} : 0;
}

// A later session may have loaded the component at another address.
bool learn_module(osc::Kind kind, std::string_view component, const Module& module) {
    const bool is_new = std::memcmp(&library_for(kind), &module, sizeof module) != 0;
    if (is_new && !is_known_component(component, module)) {
        return false;
    }
    if (is_new) {
        library_for(kind) = module;
    }
    return true;
}

}  // namespace

void hook_window(osc::Kind kind, MPI_Win window) {
    with_kind(kind, [&](auto constant) { hook<constant()>(window); });
}

void adopt_window(const Creation& creation) {
    if (!has_learnt_the_insides()) {
        learn_the_insides();  // OpenSHMEM starts MPI past every hook.
    }
    MPI_Win window = *creation.window;
    const WindowEnd* const end = end_of(window);
    if (end == nullptr) {
        say_standing_aside(creation.communicator, unknown_layout);
        return;
    }
    const std::string_view component = component_of(*end);
    const auto kind = static_cast<osc::Kind>(kind_of(component, creation));
    if (kind == 0 || !learn_module(kind, component, *end->module)) {
        Text text;
        text << "the mends of windows under osc/" << component << ", since that component is not a known one";
        say_standing_aside(creation.communicator, text.c_str());
        return;
    }
    with_kind(kind, [&](auto constant) {
        Mends::tell<constant()>(Made{kind, window, creation.communicator, creation.flavor});
        hook<constant()>(window);
    });
}

}  // namespace shim
