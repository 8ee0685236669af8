// fail-together (collective), for oversized-window-hangs.
//
// When the first rank cannot create a window's segment, osc/sm returns at once, and leaves the other ranks
// waiting for the segment's name. So that rank creates a stand-in, with room for osc/sm's own state and a
// mark in its name. Every rank sees the mark as it attaches, frees the window, and returns an error. A window
// that can be made costs nothing more, and no message is added.
#include <cstring>
#include <utility>

#include "../../mpi_paths.hpp"
#include "../../text.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "fail-together";
constexpr std::string_view prefix = "osc_sm.";
constexpr std::string_view mark = "rmaguard-refused.";
constexpr std::size_t room_for_state = 1 << 20;  // enough for 2000 ranks

enum class Stage { outside, allocating, refused };
__attribute__((tls_model("initial-exec"))) thread_local Stage stage = Stage::outside;

// The name follows a few numbers in opal_shmem_ds_t, which is longer than this on any system.
bool is_stand_in(const void* descriptor) {
    constexpr std::size_t searched = 256;
    return memmem(descriptor, searched, mark.data(), mark.size()) != nullptr;
}

}  // namespace

void begin_allocation() {
    stage = whole_job_is_guarded() && needs<mend>() ? Stage::allocating : Stage::outside;
}

bool create_stand_in(void* descriptor, const char* path, std::size_t size, CreateSegment* create) {
    const std::string_view name = name_in(path);
    if (stage != Stage::allocating || !starts_with(name, prefix) || size <= room_for_state) {
        return false;
    }
    const char* rest = name.data() + prefix.size();
    Text marked;
    marked << std::string_view(path, rest - path) << mark << rest;
    return create(descriptor, marked.c_str(), room_for_state) == 0 && is_stand_in(descriptor);
}

void note_attach(const void* descriptor) {
    if (stage == Stage::allocating && is_stand_in(descriptor)) {
        stage = Stage::refused;
    }
}

int end_allocation(int code, MPI_Comm communicator, MPI_Win* window) {
    if (std::exchange(stage, Stage::outside) != Stage::refused || code != MPI_SUCCESS) {
        return code;
    }
    log(mend, "gave an error for", "a window without room");
    return refuse_window(communicator, window);
}

}  // namespace shim
