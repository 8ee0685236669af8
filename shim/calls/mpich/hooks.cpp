// The hooks for MPICH and its derivatives.
#include "../wrap.hpp"
#include "mends.hpp"

namespace shim {

Creation::Creation(MPI_Comm communicator, MPI_Info info, int flavor)
    : communicator_(communicator), info_(info), users_info_(info), flavor_(flavor) {
    set_making_a_window(true);
}

Creation::~Creation() { set_making_a_window(false); }

int Creation::outcome(int code, MPI_Win* /*window*/) const { return code; }

void Creation::describe(MPI_Win /*window*/, WindowFacts& facts) const { open_channel(communicator_, facts); }

void prepare_to_free(const WindowFacts& /*facts*/) {}

void release(const WindowFacts& of_freed_window) { close_channel(of_freed_window.channel); }

namespace {

struct FetchesShortInt {
    template <typename... Rest>
    static bool concerns(Word /*origin*/, Word /*result*/, Word type, Rest... /*rest*/) {
        return static_cast<MPI_Datatype>(type) == MPI_SHORT_INT;
    }
};

// The counts are ints, or MPI_Counts in the large-count form.
#define REQUEST_GET(name, plain, Count)                                                                   \
    int name(void* buffer, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,               \
             Count target_count, MPI_Datatype target_type, MPI_Win window, MPI_Request* request) {        \
        if (!goes_in_pieces(rank, type, target_type)) {                                                   \
            return REAL(name)(buffer, count, type, rank, displacement, target_count, target_type, window, \
                              request);                                                                   \
        }                                                                                                 \
        const int code =                                                                                  \
            REAL(plain)(buffer, count, type, rank, displacement, target_count, target_type, window);      \
        return complete_at_once(code, rank, window, request);                                             \
    }

REQUEST_GET(Rget, Get, int)
#if MPI_VERSION >= 4
REQUEST_GET(Rget_c, Get_c, MPI_Count)
#endif

Next<int(void*, const void*, void*)> next_map("ucp_mem_map");
Next<int(void*, void*)> next_query("ucp_mem_query");

}  // namespace
}  // namespace shim

WRAP(Win_post, 3, shim::wants_posts_matched, shim::post_by_message)
WRAP(Win_start, 3, shim::wants_posts_matched, shim::start_by_message)
WRAP_IF(Fetch_and_op, 7, shim::wants_whole_pairs, shim::fetch_whole_pair, shim::FetchesShortInt)
WRAP(Rget, 9, shim::wants_completion_at_once, shim::Rget)
#if MPI_VERSION >= 4
WRAP(Rget_c, 9, shim::wants_completion_at_once, shim::Rget_c)
#endif
WRAP(Comm_split_type, 5, shim::wants_split_by_job, shim::split_by_job)

// UCX's status is one byte, and 0 for success.
HOOK int ucp_mem_map(void* context, const void* parameters, void* handle) {
    shim::note_registration(parameters);
    return shim::next_map.get()(context, parameters, handle);
}

HOOK int ucp_mem_query(void* handle, void* attributes) {
    const int status = shim::next_query.get()(handle, attributes);
    if (static_cast<char>(status) == 0) {
        shim::correct_registration(attributes);
    }
    return status;
}
