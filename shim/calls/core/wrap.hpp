// WRAP(Name, arity, is_wanted, mended) defines the hooks MPI_Name and PMPI_Name.
//
// The mend sits under PMPI_Name, where Fortran bindings and profilers arrive too, so it acts once however a
// call comes in, and a profiler still sees the application's own calls. MPI_Name goes to the next definition
// if that is a profiler's, and else straight to the mend.
//
// Each hook decides at its first call where it leads, and is one jump from then on. Its arguments are
// machine words, so that they pass unharmed under an MPI whose handles have another width.
//
// WRAP_IF(Name, arity, is_wanted, mended, Sieve) is for a hot call. Only where Sieve::concerns, which must be
// a few inline instructions, says yes to its arguments does the call go to the mend.
#pragma once

#include <type_traits>

#include "core/first_call.hpp"

namespace shim {

inline bool always() { return true; }

// A sieve for calls that the library makes itself, inside one of the program's.
template <typename Sieve>
inline constexpr bool is_inner = false;

template <typename Parameter>
using WordFor = Word;

template <typename Function, bool (*is_wanted)(), typename Sieve, Function* mended,
          const char* profiling_name>
struct Wrap;

template <typename... Parameters, bool (*is_wanted)(), typename Sieve, int (*mended)(Parameters...),
          const char* profiling_name>
struct Wrap<int(Parameters...), is_wanted, Sieve, mended, profiling_name> {
    using Entry = int(WordFor<Parameters>...);

    // With a branch here, GCC would copy the arguments that are on the stack.
    __attribute__((flatten)) static int sift(WordFor<Parameters>... words) {
        return routes[Sieve::concerns(words...)](words...);
    }

    static Entry* way_to_the_mend() {
        if constexpr (std::is_void_v<Sieve>) {
            return mend;
        } else {
            return sift;
        }
    }

    static int find_library(WordFor<Parameters>... words) {
        routes[0] = reinterpret_cast<Entry*>(find_next_definition(profiling_name));
        return routes[0](words...);
    }

    static int mend(WordFor<Parameters>... words) {
        if constexpr (!is_inner<Sieve>) {
            last_hook = profiling_name;
        }
        return mended((Parameters)words...);
    }

    template <bool is_profiling>
    static int decide(WordFor<Parameters>... words) {
        void* real = find_next_definition(profiling_name);
        void* next = is_profiling ? real : find_next_definition(profiling_name + 1);
        if (next == nullptr) {
            return MPI_ERR_OTHER;  // A program without an MPI has found the hook with dlsym.
        }
        const bool mends = in_same_object(next, real) && is_built_for_this_mpi() && is_wanted();
        target<is_profiling> = mends ? way_to_the_mend() : reinterpret_cast<Entry*>(next);
        return target<is_profiling>(words...);
    }

    // Any value that a thread sees in these is valid. Around an atomic, GCC would copy every argument.
    static inline Entry* volatile routes[2] = {find_library, mend};

    template <bool is_profiling>
    static inline Entry* volatile target = decide<is_profiling>;
};

}  // namespace shim

#define WORDS_1(prefix) prefix a
#define WORDS_2(prefix) WORDS_1(prefix), prefix b
#define WORDS_3(prefix) WORDS_2(prefix), prefix c
#define WORDS_4(prefix) WORDS_3(prefix), prefix d
#define WORDS_5(prefix) WORDS_4(prefix), prefix e
#define WORDS_6(prefix) WORDS_5(prefix), prefix f
#define WORDS_7(prefix) WORDS_6(prefix), prefix g
#define WORDS_8(prefix) WORDS_7(prefix), prefix h
#define WORDS_9(prefix) WORDS_8(prefix), prefix i
#define WORDS_10(prefix) WORDS_9(prefix), prefix j
#define WORDS_11(prefix) WORDS_10(prefix), prefix k
#define WORDS_12(prefix) WORDS_11(prefix), prefix l
#define WORDS_13(prefix) WORDS_12(prefix), prefix m

#define WRAP_ENTRY(symbol, name, arity, is_profiling)                                                       \
    extern "C" __attribute__((visibility("default"))) int hook_##symbol(WORDS_##arity(shim::Word)) __asm__( \
        #symbol);                                                                                           \
    int hook_##symbol(WORDS_##arity(shim::Word)) {                                                          \
        return Wrap_##name::target<is_profiling>(WORDS_##arity());                                          \
    }

#define WRAP_IF(name, arity, is_wanted, mended, ...)                                                    \
    static constexpr char name_##name[] = "PMPI_" #name;                                                \
    using Wrap_##name = shim::Wrap<decltype(PMPI_##name), is_wanted, __VA_ARGS__, mended, name_##name>; \
    WRAP_ENTRY(MPI_##name, name, arity, false)                                                          \
    WRAP_ENTRY(PMPI_##name, name, arity, true)

#define WRAP(name, arity, is_wanted, mended) WRAP_IF(name, arity, is_wanted, mended, void)

// For a hook on a library below MPI.
#define HOOK extern "C" __attribute__((visibility("default")))
