// For a case that declares Needs().stage(): its body runs outside MPI, prepares the ground, starts jobs with
// the installation's launcher (under `rmaguard run` when guarded), and judges how they end.
#pragma once

#include <mpi.h>
#include <sys/resource.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "goal.hpp"

namespace harness {

// What the ranks of a job run. It calls start_mpi() and finish_mpi() itself, and reports as a case does.
struct Program {
    Program(const char* program_name, void (*program_body)(const std::string& argument));
    static const Program* named(const std::string& name);

    // In a rank.
    void run(const std::string& argument) const;

    const char* name;
    void (*body)(const std::string& argument);
};

#define PROGRAM(name)                                \
    void name##_body(const std::string& argument);   \
    const harness::Program name(#name, name##_body); \
    void name##_body([[maybe_unused]] const std::string& argument)

// Starts MPI, uses a shared and an allocated window, and finalizes.
extern const Program ordinary_job;
void use_windows();

// In a first job, spawns two more ranks of this program. In those, finds the parents. Gives the
// intercommunicator, or ends the case as unsupported.
MPI_Comm join_family(std::string program);
bool was_spawned();

struct Outcome {
    int status;  // as a shell gives it
    std::string output;
};

class Job {
public:
    explicit Job(const Program& program, std::string argument = "");

    Job& set(const std::string& variable, const std::string& value);
    Job& temporary_directory(const std::string& path);
    Job& soft_limit(int resource, rlim_t value);
    // See injector/rules.hpp. The goal is reached when the rule fires.
    Job& inject(const std::string& rule, const Goal& goal);
    Job& without_launcher();
    Job& unguarded();
    // For a job whose ranks are not meant to get to the end of their program.
    Job& doomed();

    // When guarded, with only LD_PRELOAD in place of `rmaguard run`.
    Job& bare_preload();
    // Needs a Sandbox.
    Job& in_new_pid_namespace();

    Job& start();
    int pid() const { return pid_; }
    bool has_ended();

    // A job that ends with status 0 before each rank has finished the program makes the case broken.
    Outcome wait();
    Outcome run() { return start().wait(); }

private:
    std::vector<std::string> command() const;
    [[noreturn]] void become_job() const;

    const Program& program_;
    std::string argument_;
    std::string output_path_;
    std::map<std::string, std::string> variables_;
    std::map<int, rlim_t> limits_;
    bool has_launcher_ = true;
    bool uses_run_ = true;
    bool is_doomed_ = false;
    bool has_pid_namespace_ = false;
    Goal injection_ = Goal::none();
    int pid_ = -1;
    std::optional<int> status_;
};

// The job ended with status 0. Whatever it printed counts as a warning.
void expect_success(const Outcome& outcome);

// The job may have failed, but then it said why, and no process of it died of a signal.
void expect_success_or_clear_error(const Outcome& outcome);

// Waits for the descendants of every job, and not only for the launchers.
void await_all_processes();

// The launch's private TMPDIR.
std::string scratch_directory();

// Makes this relative path below it, and gives the whole path.
std::string make_scratch_directory(const std::string& below);

// The lines of a file in the report directory, such as the injector's "fired" and "trace".
std::vector<std::string> report_lines(const std::string& name);

}  // namespace harness
