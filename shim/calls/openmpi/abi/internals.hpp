// All that the mends know of Open MPI beyond mpi.h. It holds from 3.1 to 6.0. Each layout is checked against
// what the public interface says before it is used, and where one differs the mends that need it say so.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/library.hpp"

namespace shim {

// Finds the layouts once MPI has started.
void learn_the_insides();
bool has_learnt_the_insides();

// For say_standing_aside().
inline constexpr std::string_view unknown_layout =
    "the mends of windows and reductions, since the layout of this MPI's objects is not the known one";

bool is_in_a_library(const void* address);

// 6.0 has large counts and units throughout.
using Count = std::conditional_t<(release < version(6, 0)), int, std::size_t>;
using Unit = std::conditional_t<(release < version(6, 0)), int, MPI_Aint>;

// ompi_osc_base_module_t. Each window has a copy of its own, through which every MPI call on it goes once
// its arguments are checked. What these return goes to the window's error handler.
struct Module {
#define ORIGIN const void*, Count, MPI_Datatype
#define RESULT void*, Count, MPI_Datatype
#define TARGET int, MPI_Aint, Count, MPI_Datatype
    int (*shared_query)(MPI_Win, int, std::size_t*, Unit*, void*);
    int (*attach)(MPI_Win, void*, std::size_t);
    int (*detach)(MPI_Win, const void*);
    int (*free)(MPI_Win);
    int (*put)(ORIGIN, TARGET, MPI_Win);
    int (*get)(RESULT, TARGET, MPI_Win);
    int (*accumulate)(ORIGIN, TARGET, MPI_Op, MPI_Win);
    int (*compare_and_swap)(const void*, const void*, void*, MPI_Datatype, int, MPI_Aint, MPI_Win);
    int (*fetch_and_op)(const void*, void*, MPI_Datatype, int, MPI_Aint, MPI_Op, MPI_Win);
    int (*get_accumulate)(ORIGIN, RESULT, TARGET, MPI_Op, MPI_Win);
    int (*rput)(ORIGIN, TARGET, MPI_Win, MPI_Request*);
    int (*rget)(RESULT, TARGET, MPI_Win, MPI_Request*);
    int (*raccumulate)(ORIGIN, TARGET, MPI_Op, MPI_Win, MPI_Request*);
    int (*rget_accumulate)(ORIGIN, RESULT, TARGET, MPI_Op, MPI_Win, MPI_Request*);
    int (*fence)(int, MPI_Win);
    int (*start)(MPI_Group, int, MPI_Win);
    int (*complete)(MPI_Win);
    int (*post)(MPI_Group, int, MPI_Win);
    int (*wait)(MPI_Win);
    int (*test)(MPI_Win, int*);
    int (*lock)(int, int, int, MPI_Win);
    int (*unlock)(int, MPI_Win);
    int (*lock_all)(int, MPI_Win);
    int (*unlock_all)(MPI_Win);
    int (*sync)(MPI_Win);
    int (*flush)(int, MPI_Win);
    int (*flush_all)(MPI_Win);
    int (*flush_local)(int, MPI_Win);
    int (*flush_local_all)(MPI_Win);
#undef ORIGIN
#undef RESULT
#undef TARGET
};

// The end of ompi_win_t. What comes before it varies with the build.
struct WindowEnd {
    static constexpr int any_ops = 2;  // beyond same_op_no_op and same_op

    std::conditional_t<(release < version(6, 0)), char[MPI_MAX_OBJECT_NAME], const char*> name;
    MPI_Group group;
    std::uint16_t flags;
    std::uint16_t flavor;
    int accumulate_ops;
    void* attributes;
    int fortran_handle;
    void* error_handler;
    int error_handler_type;
    Module* module;
};

// Null for a layout that is not this one.
WindowEnd* end_of(MPI_Win window);

// The component that serves a window which the library has just made.
std::string_view component_of(const WindowEnd& window);

// Whether such a component is loaded, with the known interface, and its table holds nothing but functions.
bool is_known_component(std::string_view name, const Module& module);

// ompi_osc_base_component_t, from its two functions that choose who serves a new window.
struct Selection {
    static constexpr int not_supported = -8;  // what the library says when no component bids

    int (*query)(MPI_Win, void** base, std::size_t size, Unit unit, MPI_Comm, void* info, int flavor);
    int (*select)(MPI_Win, void** base, std::size_t size, Unit unit, MPI_Comm, void* info, int flavor,
                  int* model);
};

// Null if the site's configuration leaves the component out.
Selection* selection_of_osc_sm();

// Loads that component, and does for it what MPI_Init does for the others. Null if that fails.
const Selection* start_osc_pt2pt();
// Whether it has, so that the library by itself would have made none of that component's windows.
inline bool is_pt2pt_admitted = false;

// opal_datatype_t, behind the header that every object has.
struct TypeFacts {
    static constexpr unsigned committed = 0x4, one_run = 0x10;
#if OMPI_MAJOR_VERSION < 6
    static constexpr unsigned predefined = 1U << 9U, integer = 1U << 12U, complex = 3U << 12U;
    std::uint16_t flags;
    std::uint16_t identifier;
#else
    static constexpr unsigned predefined = 1U << 18U, integer = 1U << 21U, complex = 3U << 21U;
    std::uint32_t flags;
#endif
    std::uint32_t basic_types;
    std::size_t size;
    MPI_Aint true_lower_bound;
    MPI_Aint true_upper_bound;
    MPI_Aint lower_bound;
    MPI_Aint upper_bound;
#if OMPI_MAJOR_VERSION >= 6
    std::size_t elements;
    std::uint16_t identifier;
#endif

    bool is_predefined() const { return (flags & predefined) != 0; }
    bool is_committed() const { return (flags & committed) != 0; }
    bool is_one_run() const { return (flags & one_run) != 0; }
    bool is_contiguous(Count count) const {
        return is_one_run() && (count == 1 || extent() == MPI_Aint(size));
    }
    bool is_integer() const { return (flags & complex) == integer; }
    bool is_complex() const { return (flags & complex) == complex; }
    MPI_Aint extent() const { return upper_bound - lower_bound; }
};

// Plain variables, so that `concerns` can read them without a call. learn_the_insides() sets them.
namespace known {
inline std::size_t object_header = 0;
inline MPI_Op sum, max, min, land, lor, lxor, band, bor, bxor, maxloc, minloc, replace, no_op;
inline MPI_Datatype offset;
inline MPI_Request complete_request;
inline bool has_threads = false;
// How many communicators span several jobs. It is 1 while the library's own count has not been found.
inline constexpr int some_connections = 1;
inline const volatile int* connections = &some_connections;
}  // namespace known

inline const TypeFacts& facts_of(MPI_Datatype type) {
    return *reinterpret_cast<const TypeFacts*>(reinterpret_cast<const char*>(type) + known::object_header);
}

// The one predefined type that a type is made of, or null.
MPI_Datatype element_of(MPI_Datatype type);

// One side of a transfer.
struct Side {
    char* buffer;
    Count count;
    MPI_Datatype type;

    Side() = default;
    Side(const void* buffer, Count count, MPI_Datatype type)
        : buffer(static_cast<char*>(const_cast<void*>(buffer))), count(count), type(type) {}

    std::size_t bytes() const { return facts_of(type).size * static_cast<std::size_t>(count); }
    bool is_contiguous() const { return facts_of(type).is_contiguous(count); }
};

// Whether osc/pt2pt may send the data in a message of its own, which waits for the target.
bool is_long_for_pt2pt(const Side& target, std::size_t headers = 128);
inline constexpr std::size_t header_of_an_accumulate = 32;

// The library's own copy, which knows of memory on a GPU. The mends read and write a user's buffer only so.
int copy(const Side& source, const Side& target);

// Has the library run the reduction on each pair of runs that the two sides have. It takes no large counts.
int reduce(const Side& source, const Side& target, MPI_Op op);

// What a reduction runs on one predefined type. The second kind has its result apart from both operands.
using Kernel = void(const void* origin, void* target, int* count, MPI_Datatype* type, void* module);
using ThreeBufferKernel = void(const void*, const void*, void* result, int* count, MPI_Datatype*, void*);

struct Kernels {
    Kernel** in_place;
    ThreeBufferKernel** apart;
};

// Both are null where they cannot be found.
Kernels kernels_of(MPI_Op op, MPI_Datatype type);

// A copy of a predefined reduction, which keeps the kernels that it has now. Null if there is no memory left.
MPI_Op copy_of(MPI_Op op);

// From now on, every reduction of the process treats `type` as it treats `model`. False if nothing changed.
bool reduce_like(MPI_Datatype type, MPI_Datatype model);

// A reduction of our own that passes for a predefined one, which no network does in hardware. So osc/sm, rdma
// and ucx run it at the origin before the call returns, under the lock that they take for every accumulate.
class OwnReduction {
public:
    constexpr explicit OwnReduction(Kernel* kernel) : kernel_(kernel) {}

    // Null if there is no memory left.
    MPI_Op handle();

private:
    Kernel* kernel_;
    std::atomic<void*> object_{nullptr};
};

// While one lives, osc/rdma's compare-and-swap takes the lock of the accumulates, as it does for a window
// whose hint accumulate_ops allows any mix. With threads that stays so, since another may be relying on it.
class SwapsTakeTheLock {
public:
    explicit SwapsTakeTheLock(MPI_Win window) : hint_(end_of(window)->accumulate_ops), before_(hint_) {
        hint_ = WindowEnd::any_ops;
    }
    SwapsTakeTheLock(const SwapsTakeTheLock&) = delete;
    SwapsTakeTheLock& operator=(const SwapsTakeTheLock&) = delete;
    ~SwapsTakeTheLock() { hint_ = known::has_threads ? hint_ : before_; }

private:
    int& hint_;
    int before_;
};

// Runs the progress engine once, without giving up the core as it may when idle. Since 5.0 it gives the
// number of events that it has handled.
int make_progress();

bool is_on_one_node(MPI_Comm communicator);

// An MCA parameter that is an int, such as "osc_pt2pt_buffer_size".
int parameter(const char* name, int fallback);

}  // namespace shim
