// Replaces the sums of 8- and 16-bit integers as MPI starts, where they are seen to saturate.
//
// op/avx adds integers of 8 and 16 bits with instructions that saturate. As MPI starts, each kernel that is
// seen to do so is replaced by one that wraps, as C does and as the library's other kernels do.
// Another job may lack the guard, so a collective with one gets the sums as they were.
#pragma once

#include <cstring>

#include "openmpi/watched_kernel.hpp"

namespace shim {

struct WrapSums : Mend {
    static constexpr std::string_view name = "wrap-sums";
    static constexpr Reach reach = Reach::collective;

#ifdef __x86_64__
    static void note(const Started& /*started*/) {
        if (has_learnt_the_insides() && (!is_on<WrapSums>() || is_whole_job_guarded()) &&
            (replace<std::int8_t>(MPI_INT8_T) | replace<std::uint8_t>(MPI_UINT8_T) |
             replace<std::int16_t>(MPI_INT16_T) | replace<std::uint16_t>(MPI_UINT16_T))) {
            log(name, "replaced", "the sums of narrow integers");
        }
    }

    static void note(const CollectiveReduction& call) {
        if (call.op == known::sum && as_it_was != nullptr && facts_of(call.type).size <= 2 &&
            !all_are_guarded(call.communicator)) {
            call.op = as_it_was;
        }
    }

    // The kernels add fewer than 16 bytes one by one, which wraps.
    template <typename Number>
    static bool goes_wrong(const Number* first, const Number* second, int count) {
        typedef std::make_unsigned_t<Number> Lanes
            __attribute__((vector_size(16), aligned(1), may_alias));  // NOLINT
        constexpr int lanes = 16 / sizeof(Number);
        Lanes carries{};
        for (int index = 0; index + lanes <= count; index += lanes) {
            const Lanes left = *reinterpret_cast<const Lanes*>(first + index);
            const Lanes right = *reinterpret_cast<const Lanes*>(second + index);
            const Lanes sum = left + right;
            carries |= std::is_signed_v<Number> ? (left ^ sum) & (right ^ sum)
                                                : (left & right) | ((left | right) & ~sum);
        }
        bool overflows = false;
        for (int lane = 0; lane < lanes; ++lane) {
            overflows |= static_cast<std::make_signed_t<Number>>(carries[lane]) < 0;
        }
        return overflows;
    }

    static bool is_for(MPI_Datatype /*type*/, MPI_Datatype /*watched*/) { return true; }

private:
    static inline MPI_Op as_it_was = nullptr;

    // The sum may be where either operand is.
    template <typename Number, int width>
    __attribute__((always_inline)) static void add(const void* first, const void* second, void* sum,
                                                   int count) {
        typedef Number Lanes
            __attribute__((vector_size(width), aligned(1), may_alias));  // NOLINT: `using` drops these
        constexpr int lanes = width / sizeof(Number);
        const auto* left = static_cast<const Number*>(first);
        const auto* right = static_cast<const Number*>(second);
        auto* result = static_cast<Number*>(sum);
        for (; count >= lanes; count -= lanes, left += lanes, right += lanes, result += lanes) {
            *reinterpret_cast<Lanes*>(result) =
                *reinterpret_cast<const Lanes*>(left) + *reinterpret_cast<const Lanes*>(right);
        }
        for (int index = 0; index < count; ++index) {
            result[index] = static_cast<Number>(left[index] + right[index]);
        }
    }

#define KERNELS(Name, instructions, width)                                                             \
    template <typename Number>                                                                         \
    struct Name {                                                                                      \
        __attribute__((target(instructions))) static void in_place(const void* origin, void* target,   \
                                                                   int* count, MPI_Datatype*, void*) { \
            add<Number, width>(origin, target, target, *count);                                        \
        }                                                                                              \
        __attribute__((target(instructions))) static void apart(const void* first, const void* second, \
                                                                void* sum, int* count, MPI_Datatype*,  \
                                                                void*) {                               \
            add<Number, width>(first, second, sum, *count);                                            \
        }                                                                                              \
    };
    KERNELS(Widest, "avx512bw", 64)
    KERNELS(Wide, "avx2", 32)
    KERNELS(Narrow, "sse2", 16)
#undef KERNELS

    // All ones and the highest positive value overflow as unsigned, and that value twice as signed.
    template <typename Number>
    static bool saturates(Kernel* kernel, MPI_Datatype type) {
        constexpr auto highest = static_cast<Number>(static_cast<Number>(-1) >> 1U);
        Number origin[64];
        Number target[64];
        int count = 64;
        for (int index = 0; index < count; ++index) {
            origin[index] = index % 2 == 0 ? highest : static_cast<Number>(-1);
            target[index] = highest;
        }
        kernel(origin, target, &count, &type, nullptr);
        return target[0] != static_cast<Number>(2 * highest) || target[1] != static_cast<Number>(highest - 1);
    }

    template <typename Ours>
    static void install(const Kernels& kernels) {
        *kernels.in_place = Ours::in_place;
        *kernels.apart = Ours::apart;
    }

    template <typename Number>
    static void install_widest(const Kernels& kernels) {
        __builtin_cpu_init();
        if (__builtin_cpu_supports("avx512bw")) {
            install<Widest<Number>>(kernels);
        } else if (__builtin_cpu_supports("avx2")) {
            install<Wide<Number>>(kernels);
        } else {
            install<Narrow<Number>>(kernels);
        }
    }

    template <typename Number>
    static bool replace(MPI_Datatype type) {
        using Bits = std::make_unsigned_t<Number>;
        const Kernels kernels = kernels_of(MPI_SUM, type);
        if (kernels.in_place == nullptr) {
            say_job_stands_aside("wrap-sums, since this MPI's table of reductions is not the known one");
        }
        if (kernels.in_place == nullptr || !saturates<Bits>(*kernels.in_place, type)) {
            return false;
        }
        if (is_on<WrapSums>()) {
            as_it_was = as_it_was != nullptr ? as_it_was : copy_of(MPI_SUM);
            install_widest<Bits>(kernels);
        }
        WatchedKernel<WrapSums, Number>::install(MPI_SUM, type);
        return is_on<WrapSums>();
    }
#endif
};

}  // namespace shim
