// The hooks of librmaguard-calls.so for any MPI. Each family's folder has more.
#include "mends.hpp"
#include "wrap.hpp"

namespace shim {
namespace {

// `make` is the library's call, less its info.
template <typename Make>
int make_window(int flavor, MPI_Aint size, MPI_Info info, MPI_Comm communicator, void* base, MPI_Win* window,
                Make make) {
    const Creation creation(communicator, info, flavor);
    int code = creation.outcome(make(creation.info()), window);
    const bool is_allocated = flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
    if (code == MPI_SUCCESS && is_allocated && wants_reserved_pages()) {
        code = reserve_pages(size, communicator, base, window);
    }
    if (WindowFacts* facts = code == MPI_SUCCESS ? remember(*window) : nullptr) {
        creation.describe(*window, *facts);
    }
    return code;
}

// The unit is an int, or an MPI_Aint in the large-count forms.
#define CREATE(name, Unit)                                                                                  \
    int name(void* base, MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm communicator, MPI_Win* window) { \
        return make_window(                                                                                 \
            MPI_WIN_FLAVOR_CREATE, size, info, communicator, base, window,                                  \
            [&](MPI_Info hints) { return REAL(name)(base, size, unit, hints, communicator, window); });     \
    }

#define ALLOCATE(name, Unit, flavor)                                                                        \
    int name(MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm communicator, void* base, MPI_Win* window) { \
        return make_window(flavor, size, info, communicator, base, window, [&](MPI_Info hints) {            \
            return REAL(name)(size, unit, hints, communicator, base, window);                               \
        });                                                                                                 \
    }

CREATE(Win_create, int)
ALLOCATE(Win_allocate, int, MPI_WIN_FLAVOR_ALLOCATE)
ALLOCATE(Win_allocate_shared, int, MPI_WIN_FLAVOR_SHARED)
#if MPI_VERSION >= 4
CREATE(Win_create_c, MPI_Aint)
ALLOCATE(Win_allocate_c, MPI_Aint, MPI_WIN_FLAVOR_ALLOCATE)
ALLOCATE(Win_allocate_shared_c, MPI_Aint, MPI_WIN_FLAVOR_SHARED)
#endif

int create_dynamic(MPI_Info info, MPI_Comm communicator, MPI_Win* window) {
    return make_window(MPI_WIN_FLAVOR_DYNAMIC, 0, info, communicator, nullptr, window,
                       [&](MPI_Info hints) { return REAL(Win_create_dynamic)(hints, communicator, window); });
}

// Another thread may get the same handle as soon as it is free, so it is forgotten first.
int free_window(MPI_Win* window) {
    if (window == nullptr) {
        return REAL(Win_free)(window);
    }
    MPI_Win handle = *window;
    const WindowFacts facts = forget(handle);
    prepare_to_free(facts);
    const int code = REAL(Win_free)(window);
    if (code == MPI_SUCCESS) {
        release(facts);
    } else if (WindowFacts* again = remember(handle)) {
        *again = facts;
    }
    return code;
}

int init(int* argc, char*** argv) { return answer_roll_call(REAL(Init)(argc, argv)); }

int init_thread(int* argc, char*** argv, int required, int* provided) {
    return answer_roll_call(REAL(Init_thread)(argc, argv, required, provided));
}

#ifdef MPI_SESSION_NULL
int init_session(MPI_Info info, MPI_Errhandler handler, MPI_Session* session) {
    const int code = REAL(Session_init)(info, handler, session);
    if (code == MPI_SUCCESS) {
        keep_session();
    }
    return code;
}
#endif

}  // namespace
}  // namespace shim

WRAP(Init, 2, shim::wants_roll_call, shim::init)
WRAP(Init_thread, 4, shim::wants_roll_call, shim::init_thread)
#ifdef MPI_SESSION_NULL
WRAP(Session_init, 3, shim::wants_session_kept, shim::init_session)
#endif

WRAP(Win_create, 6, shim::always, shim::Win_create)
WRAP(Win_allocate, 6, shim::always, shim::Win_allocate)
WRAP(Win_allocate_shared, 6, shim::always, shim::Win_allocate_shared)
WRAP(Win_create_dynamic, 3, shim::always, shim::create_dynamic)
WRAP(Win_free, 1, shim::always, shim::free_window)
#if MPI_VERSION >= 4
WRAP(Win_create_c, 6, shim::always, shim::Win_create_c)
WRAP(Win_allocate_c, 6, shim::always, shim::Win_allocate_c)
WRAP(Win_allocate_shared_c, 6, shim::always, shim::Win_allocate_shared_c)
#endif
