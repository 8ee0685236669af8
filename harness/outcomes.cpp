#include "outcomes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace harness {
namespace {

std::atomic<int> failures{0};
bool errors_end_the_job = false;

void report(const char* kind, const char* symptom, std::string sentence, const Facts& facts,
            const std::string& printed) {
    std::replace(sentence.begin(), sentence.end(), '\t', ' ');
    record(kind, text(symptom, '\t', current_facts(), encoded(facts), '\t', sentence, '\t', printed));
}

}  // namespace

void fail(const char* symptom, const std::string& sentence, const Facts& facts, const std::string& printed) {
    constexpr int most_per_case = 500;
    if (++failures <= most_per_case) {
        report("fail", symptom, sentence, facts, printed);
    }
}

void hazard(const char* symptom, const std::string& sentence, const Facts& facts) {
    report("hazard", symptom, sentence, facts, "");
}

void unsupported(const std::string& reason) {
    record("unsupported", reason);
    // GoogleTest takes this exception to mean that the result has been reported.
    throw testing::AssertionException({testing::TestPartResult::kSkip, "", 0, reason.c_str()});
}

void broken(const std::string& reason) {
    record("broken", reason);
    abandon_launch();
}

bool has_failed() { return failures > 0; }
void forget_failures() { failures = 0; }

std::string error_text(int code) {
    char message[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    return MPI_Error_string(code, message, &length) == MPI_SUCCESS ? message : text("error ", code);
}

int class_of(int code) {
    int error_class = MPI_ERR_UNKNOWN;
    CHECKED(MPI_Error_class(code, &error_class));
    return error_class;
}

Fact error_fact(int code) {
    int error_class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &error_class);
#define NAMED(name) std::pair<int, const char*>(MPI_ERR_##name, "MPI_ERR_" #name)
    for (const auto& [known, name] :
         {NAMED(ARG),        NAMED(COMM),      NAMED(COUNT),      NAMED(FILE),
          NAMED(INTERN),     NAMED(IO),        NAMED(NO_MEM),     NAMED(NO_SPACE),
          NAMED(OP),         NAMED(OTHER),     NAMED(RANK),       NAMED(RMA_ATTACH),
          NAMED(RMA_FLAVOR), NAMED(RMA_RANGE), NAMED(RMA_SHARED), NAMED(RMA_SYNC),
          NAMED(TRUNCATE),   NAMED(TYPE),      NAMED(UNKNOWN),    NAMED(UNSUPPORTED_OPERATION),
          NAMED(WIN)}) {
        if (known == error_class) {
            return {"error", name};
        }
    }
#undef NAMED
    return {"error", text(error_class)};
}

void let_errors_end_the_job() { errors_end_the_job = true; }

void fail_call(const char* call, int code) {
    if (errors_end_the_job) {
        std::fprintf(stderr, "%s failed: %s\n", call, error_text(code).c_str());
        RETURNED(MPI_Abort(MPI_COMM_WORLD, 1));
    }
    const std::string name(call, std::strcspn(call, "("));
    report("fail", "error", name + " failed: ", {{"in_call", name}, error_fact(code)}, error_text(code));
    abandon_launch();
}

}  // namespace harness
