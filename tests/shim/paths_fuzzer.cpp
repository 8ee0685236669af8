// For libFuzzer: on any bytes the shim's path matching stays in bounds, and its answers agree with each
// other.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "runtime/mpi_paths.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    const std::string_view path(reinterpret_cast<const char*>(bytes), size);
    const shim::PathKind kind = shim::kind_of(path);
    const std::string_view session = shim::session_directory_of(path);
    const std::string_view job = shim::job_directory_of(path);
    const bool is_mended = kind != shim::PathKind::foreign && kind != shim::PathKind::other_window;
    const bool is_a_c_string = path.find('\0') == std::string_view::npos;
    const bool agree =
        shim::starts_with(path, session) && shim::starts_with(path, job) &&
        (kind != shim::PathKind::session_file || !session.empty()) &&
        shim::name_in(path).find('/') == std::string_view::npos &&
        (!is_a_c_string || (!is_mended && session.empty()) || shim::may_be_mpis(std::string(path).c_str()));
    if (!agree) {
        std::abort();
    }
    return 0;
}
