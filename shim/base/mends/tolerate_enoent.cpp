// Reports success for the unlink of a missing BTL segment, session file, or window file that `unique-names`
// named. On any other window file the error stands: it is the only warning of a collision.
//
// A file that MPI wants gone, and that the launcher's cleanup has already removed, is no error. A window
// file under Open MPI's own name is left out: there ENOENT is the only warning that two groups shared it.
#include "base/mends.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {

bool tolerate_enoent(const char* path) {
    constexpr std::string_view mend = "tolerate-enoent";
    const PathKind kind = kind_of(path);
    const bool harmless =
        kind == PathKind::btl_segment || kind == PathKind::session_file || kind == PathKind::unique_window;
    // A launcher removes each segment again after its rank, and expects to find nothing.
    if (kind == PathKind::btl_segment && has_made_a_segment) {
        observe(mend, "vader-unlink-race", "MPI_Finalize, which did not find ", path);
    }
    if (!harmless || !is_on(mend)) {
        return false;
    }
    log(mend, "found already removed", path);
    return true;
}

}  // namespace shim
