// The hooks on starting MPI and on making windows, for any family.
#include <unistd.h>

#include <cstdlib>

#include "core/roll_call.hpp"
#include "core/wrap.hpp"
#include "list.hpp"
#include "runtime/digest.hpp"
#include "runtime/record.hpp"

namespace shim {

int Creation::start() const {
    // NOLINTBEGIN(bugprone-narrowing-conversions): the unit came as an int
    switch (flavor) {
        case MPI_WIN_FLAVOR_CREATE:
            return EITHER_WIDTH(Win_create, base, size, unit, info, communicator, window);
        case MPI_WIN_FLAVOR_ALLOCATE:
            return EITHER_WIDTH(Win_allocate, size, unit, info, communicator, base, window);
        case MPI_WIN_FLAVOR_SHARED:
            return EITHER_WIDTH(Win_allocate_shared, size, unit, info, communicator, base, window);
        default:
            return REAL(Win_create_dynamic)(info, communicator, window);
    }
    // NOLINTEND(bugprone-narrowing-conversions)
}

namespace {

// Change the first text with the messages of any collective mend, or of the head count.
std::uint64_t digest_of_collective_mends() {
    std::uint64_t digest = 0;
    Mends::for_each_on([&](std::string_view name, Reach reach) {
        digest = reach != Reach::local ? digest_of(name, digest != 0 ? digest : digest_of("b")) : digest;
    });
    return digest & ~refuses_pt2pt;
}

void begin_record(MPI_Group job) {
    int rank = 0;
    int size = 0;
    if (keeps_records() && REAL(Group_rank)(job, &rank) == MPI_SUCCESS &&
        REAL(Group_size)(job, &size) == MPI_SUCCESS) {
        rank == 0 ? record_start(name_of_loaded_mpi().c_str(), size) : record_a_failing_status();
    }
}

// `find_job` gives the group of all ranks once MPI has started.
template <typename Start, typename FindJob>
int start_mpi(bool is_session, Start start, FindJob find_job) {
    apply_settings();
    own_mark |= may_communicate() ? digest_of_collective_mends() : 0;
    prepare_to_start(is_session);
    Mends::say_which_are_missing();
    Mends::tell(Starting{});
    const int code = start();
    if (code == MPI_SUCCESS) {
        prepare_for_mends();
        // A later session changes nothing, and the program may have messages under way by then.
        static std::atomic<bool> has_counted{false};
        if (MPI_Group job = MPI_GROUP_NULL;
            (!has_counted.exchange(true) || !is_session) && find_job(&job) == MPI_SUCCESS) {
            begin_record(job);
            count_heads(job);
            REAL(Group_free)(&job);
        }
        Mends::tell(Started{is_session});
        if (!is_session) {
            prepare_to_describe_calls();
            answer_roll_call();
        }
    }
    return code;
}

int find_world(MPI_Group* job) { return REAL(Comm_group)(MPI_COMM_WORLD, job); }

int init(int* argc, char*** argv) {
    return start_mpi(
        false, [&] { return REAL(Init)(argc, argv); }, find_world);
}

int init_thread(int* argc, char*** argv, int required, int* provided) {
    return start_mpi(
        false, [&] { return REAL(Init_thread)(argc, argv, required, provided); }, find_world);
}

// It reads the library's settings, and a profiler may call it before MPI starts.
int init_tools(int required, int* provided) {
    apply_settings();
    return REAL(T_init_thread)(required, provided);
}

#ifdef MPI_SESSION_NULL
int init_session(MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
    return start_mpi(
        true, [&] { return REAL(Session_init)(info, handler, session); },
        [&](MPI_Group* job) { return REAL(Group_from_session_pset)(*session, "mpi://WORLD", job); });
}
#endif

template <typename Function, auto... leading>
struct Creating;

template <typename... Parameters, auto... leading>
struct Creating<int(Parameters...), leading...> {
    static int create(Parameters... arguments) {
        const Creation creation{leading..., arguments...};
        const int code = Mends::walk(creation);
        if (code == MPI_SUCCESS) {
            adopt_window(creation);
        }
        return code;
    }
};

}  // namespace
}  // namespace shim

WRAP(Init, 2, shim::always, shim::init)
WRAP(Init_thread, 4, shim::always, shim::init_thread)
WRAP(T_init_thread, 2, shim::always, shim::init_tools)
#ifdef MPI_SESSION_NULL
WRAP(Session_init, 3, shim::always, shim::init_session)
#endif

#define WRAP_CREATION(name, flavor, is_large)                                                              \
    using Creating_##name = shim::Creating<decltype(PMPI_##name), int{MPI_WIN_FLAVOR_##flavor}, is_large>; \
    WRAP(name, 6, shim::always, Creating_##name::create)

WRAP_CREATION(Win_create, CREATE, false)
WRAP_CREATION(Win_allocate, ALLOCATE, false)
WRAP_CREATION(Win_allocate_shared, SHARED, false)
#if MPI_VERSION >= 4
WRAP_CREATION(Win_create_c, CREATE, true)
WRAP_CREATION(Win_allocate_c, ALLOCATE, true)
WRAP_CREATION(Win_allocate_shared_c, SHARED, true)
#endif
WRAP(Win_create_dynamic, 3, shim::always, shim::Creating<decltype(PMPI_Win_create_dynamic)>::create)
