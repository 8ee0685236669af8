// A job runs whatever TMPDIR is like, and harms nothing near it.
#include <unistd.h>

#include <fstream>

#include "harness.hpp"

namespace harness {
namespace {

std::string directory_of_length(std::size_t length) {
    std::string below = "long";
    const auto room = [&] {
        return length - std::min(length, scratch_directory().size() + 1 + below.size());
    };
    while (room() > 1) {
        below += '/' + std::string(std::min<std::size_t>(room() - 1, 200), 'x');
    }
    return make_scratch_directory(below);
}

struct Shape {
    const char* name;
    std::string (*make)(Sandbox&);
};

const Shape shapes[] = {
    {"as_on_macos",
     [](Sandbox&) {
         return make_scratch_directory("var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T") + '/';
     }},
    {"with_a_space_and_a_colon", [](Sandbox&) { return make_scratch_directory("my files: new"); }},
    {"of_3900_characters", [](Sandbox&) { return directory_of_length(3900); }},
    {"of_4040_characters", [](Sandbox&) { return directory_of_length(4040); }},
    {"missing", [](Sandbox&) { return scratch_directory() + "/not/there"; }},
    {"read_only", [](Sandbox& sandbox) { return sandbox.mount_directory(64 * mebibyte, true); }},
    {"with_4_mib_free", [](Sandbox& sandbox) { return sandbox.mount_directory(4 * mebibyte); }},
    {"with_64_kib_free", [](Sandbox& sandbox) { return sandbox.mount_directory(64 * kibibyte); }},
};

TOPIC(TemporaryDirectory, shapes);

CASE_P(TemporaryDirectory, LetsAJobRun, Needs().ranks(2).stage()) {
    Sandbox sandbox;
    expect_success(Job(ordinary_job).temporary_directory(parameter().make(sandbox)).run());
}

// Both halves of the path, as a cleanup that splits it sees them, lie inside the launch's own directory: the
// first is below the scratch directory, and the second is relative to where the job runs.
void expect_neighbour_to_survive(Job& job) {
    const Sandbox sandbox;
    const std::string precious = make_scratch_directory("a") + "/thesis";
    std::ofstream(precious) << "years of work";

    expect_success(job.temporary_directory(make_scratch_directory("a,b")).run());

    if (access(precious.c_str(), F_OK) != 0) {
        fail("wrong data", "with TMPDIR=BASE/a,b the job deleted the unrelated directory BASE/a",
             {{"problem", "deleted_neighbour"}});
    }
}

CASE(CommaInTemporaryDirectory, SparesItsNeighbour, Needs().ranks(2).stage()) {
    Job job(ordinary_job);
    expect_neighbour_to_survive(job);
}

CASE(CommaInTemporaryDirectory, SparesItsNeighbourUnderABarePreload, Needs().ranks(2).stage()) {
    Job job(ordinary_job);
    expect_neighbour_to_survive(job.bare_preload());
}

}  // namespace
}  // namespace harness
