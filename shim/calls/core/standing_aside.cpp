#include "core/standing_aside.hpp"

#include <cstdlib>

#include "runtime/digest.hpp"
#include "runtime/kernel.hpp"
#include "runtime/record.hpp"

namespace shim {
namespace {

bool is_new(std::uint64_t digest) {
    static std::atomic<std::uint64_t> said[32]{};
    for (std::atomic<std::uint64_t>& slot : said) {
        if (std::uint64_t held = 0; slot.compare_exchange_strong(held, digest) || held == digest) {
            return held == 0;
        }
    }
    return false;
}

// guard/roll_call.py reads the link. It takes no descriptor, and only one rank can make it.
bool is_first_in_the_job(std::uint64_t digest, std::string_view what_and_why) {
    const char* folder = getenv("RMAGUARD_ROLL");
    Text path;
    Text text;
    path << (folder != nullptr ? folder : "") << "/aside." << digest;
    text << what_and_why;
    return folder == nullptr || symlink(text.c_str(), path.c_str()) == 0 || errno != EEXIST;
}

}  // namespace

void say_standing_aside(std::string_view what_and_why) {
    const KeepErrno keep_errno;
    if (const std::uint64_t digest = digest_of(what_and_why);
        is_new(digest) && is_first_in_the_job(digest, what_and_why)) {
        warn({"goes on without ", what_and_why});
        if (has_log_file()) {
            report({"goes on without ", what_and_why});
        }
        record_event("aside", Json().string(what_and_why).c_str());
    }
}

void say_standing_aside(MPI_Comm communicator, std::string_view what_and_why) {
    if (int rank = 0; REAL(Comm_rank)(communicator, &rank) != MPI_SUCCESS || rank == 0) {
        say_standing_aside(what_and_why);
    }
}

void say_job_stands_aside(std::string_view what_and_why) {
    if (is_first_rank()) {
        say_standing_aside(what_and_why);
    }
}

}  // namespace shim
