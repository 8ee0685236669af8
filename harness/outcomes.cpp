#include "outcomes.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cstring>

namespace harness {
namespace {

std::atomic<int> failures{0};
bool errors_end_the_job = false;

}  // namespace

void fail(const char* symptom, const std::string& detail) {
    constexpr int most_per_case = 500;
    if (++failures <= most_per_case) {
        record("fail", text(symptom, '\t', detail));
    }
}

void hazard(const char* symptom, const std::string& detail) { record("hazard", text(symptom, '\t', detail)); }

void unsupported(const std::string& reason) {
    record("unsupported", reason);
    // GoogleTest takes this exception to mean that the result has been reported.
    throw testing::AssertionException({testing::TestPartResult::kSkip, nullptr, 0, reason.c_str()});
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

void let_errors_end_the_job() { errors_end_the_job = true; }

void fail_call(const char* call, int code) {
    if (errors_end_the_job) {
        std::fprintf(stderr, "%s failed: %s\n", call, error_text(code).c_str());
        RETURNED(MPI_Abort(MPI_COMM_WORLD, 1));
    }
    record("fail",
           text("error\t", std::string(call, std::strcspn(call, "(")), " failed: ", error_text(code)));
    abandon_launch();
}

}  // namespace harness
