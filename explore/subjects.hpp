// The two kinds of program, as main.cpp needs them. Each kind's namespace also has as_text, violation_in,
// simplifications_of, features_of and as_c.
#pragma once

#include <unistd.h>

#include "checker.hpp"
#include "files/files.hpp"
#include "files/interpreter.hpp"
#include "generator.hpp"
#include "interpreter.hpp"
#include "lifetime.hpp"
#include "outcomes.hpp"
#include "shrinker.hpp"

namespace explore {

using harness::files::Telling;

struct OnWindows {
    using Program = explore::Program;
    static constexpr auto generate = explore::generate;
    static constexpr auto parse = explore::parse;

    static Names features_of_one_part(const Program& program) {
        return explore::features_of_one_part(program);
    }

    static std::size_t operations_in(const Program& program) {
        std::size_t operations = 0;
        for (const Step& step : program.steps) {
            operations += step.operations.size();
        }
        return operations;
    }

    static bool has_threads(const Program& program) { return program.has_threads(); }

    // Says whether this rank has seen a failure. Each run of a replay has other delays.
    static bool fails(Program program, Attempt attempt, Telling telling) {
        program.shake += program.shake != 0 && attempt.is_replay ? static_cast<int>(attempt.number) : 0;
        const Complaint complaint = interpret(program, attempt, telling == Telling::failures_and_notes);
        if (telling != Telling::nothing && !complaint.empty()) {
            harness::fail("wrong data", complaint.sentence, {{"buffer", complaint.buffer}});
        }
        return !complaint.empty();
    }
};

struct OnFiles {
    using Program = harness::files::Program;
    static constexpr auto parse = harness::files::parse;
    static constexpr auto features_of_one_part = harness::files::features_of;

    static Program generate(std::uint64_t seed, std::uint64_t number, int ranks, const Avoidance& avoidance,
                            Extras extras) {
        return harness::files::generate(seed, number, ranks, avoidance, extras.threads);
    }

    static bool has_threads(const Program& program) { return program.has_threads; }

    static std::size_t operations_in(const Program& program) { return program.steps.size() * program.ranks; }

    static bool fails(const Program& program, Attempt /*attempt*/, Telling telling) {
        static const std::string path = own_path();
        return harness::files::interpret(program, path, telling);
    }

private:
    // ompio names a semaphore of the whole node after the file, so no other launch may have the same name.
    static std::string own_path() {
        int process = getpid();
        CHECKED(MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD));
        const char* const chosen = std::getenv("RMAGUARD_IO_DIR");
        return harness::text(chosen != nullptr ? chosen : std::getenv("TMPDIR"), "/explored-", process);
    }
};

}  // namespace explore
