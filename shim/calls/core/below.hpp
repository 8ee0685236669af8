// Hooks on a library below MPI, such as libevent or UCX. A process may have several copies of one, as Python
// wheels bring their own. So such a hook goes by where it was called from.
#pragma once

#include <algorithm>

#include "core/wrap.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct Site {
    const void* caller;
    void* routes[2];  // the definition that it would reach without the shim, and the way through the mends

    // Open MPI loads its components globally, so a private copy is never its own. MPICH's may be one.
    static Site of(const char* symbol, const void* caller, void* mends = nullptr) {
        void* const own = find_private_definition(symbol, caller);
        return {caller,
                {own != nullptr ? own : find_next_definition(symbol),
                 own != nullptr && is_open_mpi ? own : mends}};
    }

    template <typename Result, typename... Arguments>
    Result forward(Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(routes[0])(arguments...);
    }
};

// The sites of one symbol. Each is written once, and its `caller` last.
struct Sites {
    static constexpr Word size = 256;
    struct alignas(32) Entry : Site {
        std::atomic<bool> is_taken;

        bool is_of(const void* code) const { return __atomic_load_n(&caller, __ATOMIC_ACQUIRE) == code; }
    } entries[size];

    Entry& entry_for(const void* caller, Word tries = 0) {
        Entry* entry = &entries[((Word)caller / sizeof(Entry) + tries) % size];
        __asm__("" : "+r"(entry));  // GCC would work the address out anew for each field.
        return *entry;
    }

    __attribute__((noinline)) const Site& find(const char* symbol, const void* caller,
                                               void* mends = nullptr) {
        for (Word tries = 0; tries < size; ++tries) {
            Entry& entry = entry_for(caller, tries);
            if (entry.is_of(caller)) {
                return entry;
            }
            if (!entry.is_taken.exchange(true)) {
                const Site site = Site::of(symbol, caller, mends);
                std::copy_n(site.routes, 2, entry.routes);
                __atomic_store_n(&entry.caller, caller, __ATOMIC_RELEASE);
                return entry;
            }
        }
        static PER_THREAD Site spare;
        return spare = Site::of(symbol, caller, mends);
    }
};

template <const char* symbol, typename Mends, typename Call, typename Function>
struct Below;

// A call that concerns no mend leaves by a jump. So it is cheap, and the shim of another MPI behind this one
// still sees the caller.
template <const char* symbol, typename Mends, typename Call, typename Result, typename... Parameters>
struct Below<symbol, Mends, Call, Result(Parameters...)> {
    static inline Sites sites;

    static Result enter(Parameters... arguments, const void* caller) {
        const Sites::Entry& site = sites.entry_for(caller);
        return site.is_of(caller) ? sift(arguments..., site) : search(arguments..., caller);
    }

    __attribute__((noinline)) static Result search(Parameters... arguments, const void* caller) {
        return sift(arguments..., sites.find(symbol, caller, reinterpret_cast<void*>(walk)));
    }

    // A definition takes no notice of the last argument.
    static Result sift(Parameters... arguments, const Site& site) {
        void* const route = site.routes[Mends::concerns(Call{site, arguments...})];
        return reinterpret_cast<decltype(&walk)>(route)(arguments..., site);
    }

    static Result walk(Parameters... arguments, const Site& site) {
        return static_cast<Result>(Mends::walk(Call{site, arguments...}));
    }
};

}  // namespace shim

// Hooks `Result name parameters` for the family's list. The call is made of the site and the arguments.
#define TAKE_BELOW(name, Call, Result, parameters, ...)                                                \
    static constexpr char name_##name[] = #name;                                                       \
    HOOK Result name parameters {                                                                      \
        return Below<name_##name, Mends, Call, Result parameters>::enter(__VA_ARGS__,                  \
                                                                         __builtin_return_address(0)); \
    }

// For a hook that only tells the mends of its call.
#define THIS_SITE(name)                     \
    [](const void* caller) -> const Site& { \
        static Sites sites;                 \
        return sites.find(#name, caller);   \
    }(__builtin_return_address(0))
