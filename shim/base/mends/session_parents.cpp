// Makes the parents of the session directory, and starts over if another launcher removes one meanwhile.
//
// A user's launchers share one top directory, and each removes it when it finds it empty. Open MPI makes
// the missing parents of its session directory one by one, and gives up if the top goes away in between.
// This makes them in its place, and starts over until the launcher's own directory keeps the top from
// being empty. The other launchers need no shim.
#include <algorithm>

#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {

bool make_with_parents(const char* path, mode_t mode, int (*mkdir)(const char*, mode_t)) {
    constexpr std::string_view mend = "session-parents";
    constexpr int most_attempts = 100;
    const std::string_view whole = path;
    const std::string_view session = session_directory_of(whole);
    if (session.empty() || !is_on(mend)) {
        return false;
    }
    const KeepErrno keep_errno;
    const std::size_t top = session.rfind('/');
    std::size_t end = top;
    for (int attempt = 0; attempt < most_attempts;) {
        Text directory;
        directory << std::string_view(path, end);
        if (mkdir(directory.c_str(), mode) == 0 || errno == EEXIST) {
            if (end == whole.size()) {
                count(mend);
                return true;
            }
            end = std::min(whole.find('/', end + 1), whole.size());
        } else if (errno == ENOENT && end != top) {
            log(mend, "started over on", path);
            end = top;
            ++attempt;
        } else {
            break;
        }
    }
    return false;
}

}  // namespace shim
