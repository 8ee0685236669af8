// The calls on a window that Open MPI's mends can take. They are hooked in the window's own Module, and only
// where a mend is for that kind of window. So the arguments are checked, and no rank is MPI_PROC_NULL.
#pragma once

#include "any/calls.hpp"
#include "openmpi/abi/internals.hpp"

namespace shim {

// The kinds of window, by who serves them.
namespace osc {
enum Kind : unsigned {
    sm = 1,
    lone = 2,    // osc/sm, for lone-window
    mapped = 4,  // osc/rdma, where every rank reaches every part with loads and stores
    rdma = 8,    // osc/rdma, through a transport
    ucx = 16,
    pt2pt = 32,
};
}  // namespace osc

// The library's own functions for each kind.
inline Module modules[6];
inline Module& library_for(osc::Kind kind) { return modules[__builtin_ctz(kind)]; }

struct Made {
    osc::Kind kind;
    MPI_Win window;
    MPI_Comm communicator;
    int flavor;
};

// A mend with `static bool wants(Hook<Call>, MPI_Win)` has that call hooked only on the windows for which it
// says so. It calls this when its answer changes.
template <typename Call>
struct Hook {
    osc::Kind kind;
};
void hook_window(osc::Kind kind, MPI_Win window);

// Any accumulate or fetch.
struct Accumulation {
    osc::Kind kind;
    Side origin;
    Side result;  // without a type unless the call fetches
    int rank;
    MPI_Aint displacement;
    Side target;  // without a buffer
    MPI_Op op;
    MPI_Win window;
    MPI_Request* request;  // null unless the call gives one
    bool is_fetch_and_op = false;

    Accumulation(osc::Kind kind, const void* origin, Count count, MPI_Datatype type, void* result,
                 Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
                 Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window,
                 MPI_Request* request = nullptr)
        : kind(kind),
          origin(origin, count, type),
          result(result, result_count, result_type),
          rank(rank),
          displacement(displacement),
          target(nullptr, target_count, target_type),
          op(op),
          window(window),
          request(request) {}

    Accumulation(osc::Kind kind, const void* origin, Count count, MPI_Datatype type, int rank,
                 MPI_Aint displacement, Count target_count, MPI_Datatype target_type, MPI_Op op,
                 MPI_Win window, MPI_Request* request = nullptr)
        : Accumulation(kind, origin, count, type, nullptr, 0, nullptr, rank, displacement, target_count,
                       target_type, op, window, request) {}

    Accumulation(osc::Kind kind, const void* origin, void* result, MPI_Datatype type, int rank,
                 MPI_Aint displacement, MPI_Op op, MPI_Win window)
        : Accumulation(kind, origin, 1, type, result, 1, type, rank, displacement, 1, type, op, window) {
        is_fetch_and_op = true;
    }

    bool fetches() const { return result.type != nullptr; }
    bool reads_origin() const { return op != known::no_op; }
    bool locates() const { return (op == known::maxloc) | (op == known::minloc); }

    // Anything else goes to the library as it is, which has its own answers to it.
    bool moves_data() const {
        const std::size_t bytes = target.bytes();
        return bytes > 0 && (!reads_origin() || origin.bytes() == bytes) &&
               (!fetches() || result.bytes() >= bytes);
    }

    // Whether every side that counts has a predefined type.
    bool is_plain() const {
        return facts_of(target.type).is_predefined() &&
               (!reads_origin() || facts_of(origin.type).is_predefined()) &&
               (!fetches() || facts_of(result.type).is_predefined());
    }

    // The same as an MPI_Get_accumulate if it was an MPI_Fetch_and_op, for a mend to change.
    Accumulation in_general_form() const {
        Accumulation general = *this;
        general.is_fetch_and_op = false;
        return general;
    }

    int start() const {
        const Module& library = library_for(kind);
#define ORIGIN origin.buffer, origin.count, origin.type
#define RESULT result.buffer, result.count, result.type
#define TARGET rank, displacement, target.count, target.type, op, window
        if (is_fetch_and_op) {
            return library.fetch_and_op(origin.buffer, result.buffer, target.type, rank, displacement, op,
                                        window);
        }
        if (fetches()) {
            return request != nullptr ? library.rget_accumulate(ORIGIN, RESULT, TARGET, request)
                                      : library.get_accumulate(ORIGIN, RESULT, TARGET);
        }
        return request != nullptr ? library.raccumulate(ORIGIN, TARGET, request)
                                  : library.accumulate(ORIGIN, TARGET);
#undef ORIGIN
#undef RESULT
#undef TARGET
    }
};

struct Swap {
    osc::Kind kind;
    const void* origin;
    const void* compared;
    void* result;
    MPI_Datatype type;
    int rank;
    MPI_Aint displacement;
    MPI_Win window;

    int start() const {
        return library_for(kind).compare_and_swap(origin, compared, result, type, rank, displacement, window);
    }
};

inline void add_arguments(FirstCall& first, const Accumulation& call) {
    add_reduction(first, call.op, call.target.type);
}

inline void add_arguments(FirstCall& first, const Swap& call) { add_type(first, call.type); }

struct Attach {
    osc::Kind kind;
    MPI_Win window;
    void* base;
    std::size_t size;

    int start() const { return library_for(kind).attach(window, base, size); }
};

enum class Direction { put, get };

template <Direction direction, bool gives_request>
struct Transfer {
    osc::Kind kind;
    Side local;
    int rank;
    MPI_Aint displacement;
    Side target;
    MPI_Win window;
    MPI_Request* request;

    Transfer(osc::Kind kind, const void* buffer, Count count, MPI_Datatype type, int rank,
             MPI_Aint displacement, Count target_count, MPI_Datatype target_type, MPI_Win window,
             MPI_Request* request = nullptr)
        : kind(kind),
          local(buffer, count, type),
          rank(rank),
          displacement(displacement),
          target(nullptr, target_count, target_type),
          window(window),
          request(request) {}

#define ARGUMENTS local.buffer, local.count, local.type, rank, displacement, target.count, target.type, window
    int start_without_request() const {
        return direction == Direction::put ? library_for(kind).put(ARGUMENTS)
                                           : library_for(kind).get(ARGUMENTS);
    }

    int start() const {
        if (!gives_request) {
            return start_without_request();
        }
        return direction == Direction::put ? library_for(kind).rput(ARGUMENTS, request)
                                           : library_for(kind).rget(ARGUMENTS, request);
    }
#undef ARGUMENTS
};

using Put = Transfer<Direction::put, false>;
using Get = Transfer<Direction::get, false>;
using RequestPut = Transfer<Direction::put, true>;
using RequestGet = Transfer<Direction::get, true>;

template <auto Module::*function>
struct WithGroup {
    osc::Kind kind;
    MPI_Group group;
    int assertion;
    MPI_Win window;

    int start() const { return (library_for(kind).*function)(group, assertion, window); }
};

using Post = WithGroup<&Module::post>;
using Start = WithGroup<&Module::start>;

template <auto Module::*function>
struct OfWholeWindow {
    osc::Kind kind;
    MPI_Win window;

    int start() const { return (library_for(kind).*function)(window); }
};

using Complete = OfWholeWindow<&Module::complete>;
using FlushAll = OfWholeWindow<&Module::flush_all>;
using FlushLocalAll = OfWholeWindow<&Module::flush_local_all>;
// The handle stays taken until the call has returned.
using Freeing = OfWholeWindow<&Module::free>;

struct Test {
    osc::Kind kind;
    MPI_Win window;
    int* done;

    int start() const { return library_for(kind).test(window, done); }
};

struct Lock {
    osc::Kind kind;
    int type;
    int rank;
    int assertion;
    MPI_Win window;

    int start() const { return library_for(kind).lock(type, rank, assertion, window); }
};

struct LockAll {
    osc::Kind kind;
    int assertion;
    MPI_Win window;

    int start() const { return library_for(kind).lock_all(assertion, window); }
};

template <auto Module::*function>
struct OfOneTarget {
    osc::Kind kind;
    int rank;
    MPI_Win window;

    int start() const { return (library_for(kind).*function)(rank, window); }
};

using Unlock = OfOneTarget<&Module::unlock>;
using Flush = OfOneTarget<&Module::flush>;
using FlushLocal = OfOneTarget<&Module::flush_local>;

template <typename Call, typename... Calls>
using IfAnyOf = std::enable_if_t<(std::is_same_v<Call, Calls> || ...), bool>;

// Here the rank may be MPI_PROC_NULL.
struct SharedQuery {
    osc::Kind kind;
    MPI_Win window;
    int rank;
    std::size_t* size;
    Unit* unit;
    void* base;

    int start() const { return library_for(kind).shared_query(window, rank, size, unit, base); }
};

}  // namespace shim
