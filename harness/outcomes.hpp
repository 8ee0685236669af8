// The ways in which a case ends other than by a GoogleTest assertion, which means wrong data.
#pragma once

#include <mpi.h>

#include <string>

#include "facts.hpp"
#include "journal.hpp"

namespace harness {

// A matcher puts this before the sentence that the user should read; the rest of its message is dropped.
inline constexpr const char* finding_mark = "finding: ";

// The MPI misbehaved, and the case goes on. The symptom is one of those in docs/catalogue.md. `printed` is
// text from the MPI or its launcher, and is shown after the sentence.
void fail(const char* symptom, const std::string& sentence, const Facts& facts = {},
          const std::string& printed = "");

// The standard permits this, but it can hurt a job.
void hazard(const char* symptom, const std::string& sentence, const Facts& facts = {});

// The case provokes an error, so what this rank's library prints during it is kept but is no warning.
inline void expect_library_to_complain() { record("excused"); }

// Ends the case. Every rank must decide alike.
[[noreturn]] void unsupported(const std::string& reason);

// The case cannot tell, and the MPI is not to blame.
[[noreturn]] void broken(const std::string& reason);

// Whether this rank has reported a failure in the current case.
bool has_failed();
void forget_failures();

// "MPI_ERR_WIN: invalid window", or what else the library says about an error code.
std::string error_text(int code);

int class_of(int code);

// The fact `error`, with the name of the code's class.
Fact error_fact(int code);

// From here on a call that fails ends the job with MPI_Abort, as in an application, and is no finding.
void let_errors_end_the_job();

[[noreturn]] void fail_call(const char* call, int code);

inline void require_success(const char* call, int code) {
    if (code != MPI_SUCCESS) {
        fail_call(call, code);
    }
}

}  // namespace harness

// Names the call for the watchdog, makes it, and gives its error code.
#define RETURNED(...) (harness::CallStep(#__VA_ARGS__), (__VA_ARGS__))

// The same for a call that must succeed.
#define CHECKED(...) harness::require_success(#__VA_ARGS__, RETURNED(__VA_ARGS__))
