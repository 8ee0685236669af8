// Runs the cases that the runner chose, in the order of `--list`, and reports each to the journal.
#include <gtest/gtest.h>

#include <cstring>
#include <fstream>
#include <iostream>

#include "board.hpp"
#include "communicator.hpp"
#include "job.hpp"
#include "lifetime.hpp"
#include "needs.hpp"
#include "outcomes.hpp"
#include "segments.hpp"

namespace harness {
namespace {

std::string sentence_of(const testing::TestPartResult& failure) {
    const std::string message = failure.message();
    const std::size_t mark = message.find(finding_mark);
    return mark == std::string::npos ? message : message.substr(mark + std::strlen(finding_mark));
}

class Reporter : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override {
        if (!needs_of(test).has("own_job")) {
            if (!mpi_is_running()) {
                start_mpi(needs_of(test).has("threads"));
            }
            // No rank starts a case before all have ended the last, so a crash has one suspect.
            CHECKED(MPI_Barrier(MPI_COMM_WORLD));
        }
        forget_failures();
        board::clear();
        descriptors_before_ = segment_descriptors();
        record("begin", name_of(test));
        step("the start of the case");
    }

    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (!result.failed()) {
            return;
        }
        if (result.file_name() == nullptr) {
            broken(result.message());  // An exception, which MPI does not throw.
        }
        fail("wrong data", sentence_of(result));
        if (result.fatally_failed()) {
            abandon_launch();
        }
    }

    void OnTestEnd(const testing::TestInfo& test) override {
        if (needs_of(test).has("own_job") && mpi_is_running()) {
            finish_mpi();
        }
        for (const auto& [descriptor, path] : segment_descriptors()) {
            if (descriptors_before_.count(descriptor) == 0) {
                fail("leak", text("a descriptor stays open on ", path),
                     {{"problem", "descriptors_left"}, {"path", path}});
            }
        }
        if (needs_of(test).has("taints") && has_failed()) {
            record("tainted");
        }
        record("end", name_of(test));
    }

    std::map<int, std::string> descriptors_before_;
};

void run_as_guest(const char* program, const char* argument) {
    open_journal(true);
    board::clear();
    Program::named(program)->run(argument);
}

// The runner writes the names one per line, without their folder.
std::string chosen_cases() {
    std::ifstream file(reports_directory() + "/cases");
    std::string filter;
    for (std::string name; std::getline(file, name);) {
        filter += name + ':';
    }
    return filter;
}

}  // namespace
}  // namespace harness

int main(int argc, char** argv) {
    if (argc == 4 && std::strcmp(argv[1], "--program") == 0) {
        harness::run_as_guest(argv[2], argv[3] + 1);  // A sign comes first: launchers drop an empty argument.
        return 0;
    }
    if (argc == 2 && std::strcmp(argv[1], "--list") == 0) {
        testing::InitGoogleTest(&argc, argv);
        harness::register_topics();
        harness::list_cases();
        return 0;
    }
    harness::open_journal(false);
    const std::string filter = harness::chosen_cases();
    testing::InitGoogleTest(&argc, argv);
    harness::register_topics(filter);
    testing::GTEST_FLAG(filter) = filter;
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new harness::Reporter);

    // The journal holds the results. A failing status would only make the launcher end the other ranks.
    [[maybe_unused]] const int status = RUN_ALL_TESTS();
    if (harness::mpi_is_running()) {
        harness::finish_mpi();
    }
    harness::record("exit");
    return 0;
}
