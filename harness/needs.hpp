// What a case needs, declared beside its body. The runner reads these through `cases --list`.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

namespace harness {

class Needs {
public:
    Needs& ranks(int count) {
        rank_count_ = count;
        return set("ranks", std::to_string(count));
    }
    // Run again under each component of a framework, "osc", "shmem" or "io".
    Needs& across(const std::string& framework) { return set("across", framework); }
    // The same, but only under --full.
    Needs& fully_across(const std::string& framework) { return set("fully_across", framework); }
    // Without --full, only the parameters with one such part in their name run under the other components.
    Needs& sampled_by(const std::string& part) { return set("sample", part); }
    // Its failure may have corrupted the library's memory, so what fails after it in a new way runs again.
    Needs& taints() { return set("taints", "yes"); }
    // It shares a launch that starts MPI with MPI_THREAD_MULTIPLE.
    Needs& threads() { return set("threads", "yes"); }
    // It judges what ranks share, so `check --hosts` keeps them together.
    Needs& one_node() { return set("one_node", "yes"); }
    // `check --hosts` spreads its ranks, although it has a job of its own or is not about windows or files.
    Needs& any_hosts() { return set("any_hosts", "yes"); }
    // Quick and broad: a cure on trial must not break it. All have two ranks, so that they share one launch.
    Needs& canary() { return set("canary", "yes"); }
    // The body gets a launch to itself, and calls start_mpi() and finish_mpi().
    Needs& own_job() { return set("own_job", "yes"); }
    // The body runs outside MPI, and starts jobs of this many ranks: see job.hpp.
    Needs& stage() { return own_job().set("stage", "yes"); }
    // The runner repeats the case once for each fault that its first run lists.
    Needs& sweep() { return stage().full().set("sweep", "yes"); }
    // Slow or hungry for memory: only under --full.
    Needs& full() { return set("full", "yes"); }

    int rank_count() const { return rank_count_; }
    const std::string& text() const { return text_; }
    bool has(const std::string& key) const { return text_.find('\t' + key + '=') != std::string::npos; }

private:
    Needs& set(const std::string& key, const std::string& value) {
        text_ += '\t' + key + '=' + value;
        return *this;
    }

    std::string text_;
    int rank_count_ = 0;
};

bool declare(const char* topic, const char* name, const Needs& needs);

const Needs& needs_of(const testing::TestInfo& test);

// These are for the macros of parameters.hpp.
using NamedParameters = std::vector<std::pair<std::string, const void*>>;
inline const void* current_parameter = nullptr;
struct Topic {
    const char* name;
    NamedParameters (*parameters)();
};
bool add_to_topic(const Topic& topic, const char* name, const char* file, testing::Test* (*make)());

// Hands the cases with parameters to GoogleTest. Every rank does that anew, so it can be kept to the topics
// of a filter, `Topic.Case:Topic.Case:`.
void register_topics(const std::string& filter = "");

// FOLDER/Topic.Case, then /parameters if it has any.
std::string name_of(const testing::TestInfo& test);

// Prints one line per case: its name, then its needs.
void list_cases();

}  // namespace harness

#define DECLARE_NEEDS(topic, name, needs) \
    [[maybe_unused]] static const bool topic##_##name##_declared = harness::declare(#topic, #name, needs)

// TEST, with the needs as a third argument.
#define CASE(topic, name, needs)       \
    DECLARE_NEEDS(topic, name, needs); \
    TEST(topic, name)
