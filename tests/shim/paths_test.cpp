// The shim's path matching agrees with regular expressions for the same names, on seeded random paths.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <regex>

#include "runtime/mpi_paths.hpp"

namespace {

using shim::PathKind;

const std::string top = R"([^/]*[^/.][^/]*\.\d+/+)";
const std::string family = R"((.*/)?(ompi\.)" + top + R"((pid|jf)|prte\.)" + top + R"(dvm)\.\d+)";
const std::string mark = R"(\.rmaguard-[-\d]+)";
const std::string host_job_number = R"([^/]*[^/.]\.+[0-9a-f]+\.+\d+)";

PathKind expected_kind(const std::string& path) {
    static const std::vector<std::pair<std::regex, PathKind>> rules{
        {std::regex(R"((.*/)?osc_(rdma|sm)\.)" + host_job_number + mark), PathKind::unique_window},
        {std::regex(R"((.*/)?osc_(rdma|sm)\.)" + host_job_number), PathKind::window},
        {std::regex("(.*/)?osc_[^/]*"), PathKind::other_window},
        {std::regex(R"((.*/)?(vader|sm)_segment\.)" + host_job_number + "(" + mark + ")?"),
         PathKind::btl_segment},
        {std::regex(family + R"((/+(?!\.\./)[^/]+)*/+(?!\.\.$)[^/]*)"), PathKind::session_file}};
    for (const auto& [pattern, kind] : rules) {
        if (std::regex_match(path, pattern)) {
            return kind;
        }
    }
    return PathKind::foreign;
}

std::string random_path(std::mt19937& random) {
    static const std::vector<std::string> pieces{"/",
                                                 "/",
                                                 ".",
                                                 "../",
                                                 "..",
                                                 "ompi.vm.0/pid.7/",
                                                 "ompi.",
                                                 "jf.3",
                                                 "prte.vm.0/dvm.7/",
                                                 "1/",
                                                 "osc_rdma.",
                                                 "osc_sm.",
                                                 "osc_sm.vm.2cf6.4",
                                                 "vader_segment.",
                                                 "sm_segment.",
                                                 "vm.2cf6.4",
                                                 "vm.2cf6.4",
                                                 "7",
                                                 "x",
                                                 ".rmaguard-1-2",
                                                 "\xff",
                                                 " "};
    std::string path;
    for (auto count = random() % 6; count > 0; --count) {
        path += pieces[random() % pieces.size()];
    }
    return path;
}

TEST(Paths, AgreeWithTheirPatterns) {
    const std::regex in_job_directory("(" + family + R"(/+\d+)/+[^/]*)");
    std::mt19937 random(7393);
    std::map<PathKind, int> seen;
    for (int round = 0; round < 5'000; ++round) {
        const std::string path = random_path(random);
        // With no terminator behind it, a read past the end is one that the sanitizer sees.
        const std::vector<char> bare(path.begin(), path.end());
        const std::string_view view(bare.data(), bare.size());
        ASSERT_EQ(shim::kind_of(view), expected_kind(path)) << path;
        const bool is_mended =
            shim::kind_of(view) != PathKind::foreign && shim::kind_of(view) != PathKind::other_window;
        ASSERT_TRUE(!is_mended || shim::may_be_mpis(path.c_str())) << path;
        std::smatch found;
        ASSERT_EQ(shim::job_directory_of(view),
                  std::regex_match(path, found, in_job_directory) ? found.str(1) : "")
            << path;
        ++seen[shim::kind_of(view)];
    }
    EXPECT_EQ(seen.size(), 6U) << "some kind of path never came up";
}

}  // namespace
