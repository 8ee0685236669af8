// Counts the calls that meet a defect, while a job is observed or has a log.
//
// Under `rmaguard run` the counts live in a mapped file in the folder RMAGUARD_ROLL, so they survive any end
// of the process. Without that folder, or with a log, they are written as lines.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "kernel.hpp"
#include "text.hpp"

namespace shim {

bool is_counting();

// What is said of the first call that meets a defect.
struct FirstCall {
    Text call;
    Text site;  // FILE+0xADDRESS, as addr2line takes them
    bool is_logged = true;
};

// guard/exposures.py reads this layout.
struct Exposure {
    std::atomic<std::uint64_t> calls;
    std::uint64_t next_line;  // the count at which the next line is due, or 0 if it has no lines
    char text[2032];
};

// A defect's name is a literal, so its address will do as a key, and the next address for its cured calls.
struct KnownExposure {
    std::atomic<const char*> defect;
    Exposure* exposure;
};

inline KnownExposure known_exposures[48]{};

Exposure* add_exposure(std::string_view defect, bool is_cured, const FirstCall& first);
void write_exposure(Exposure& exposure, std::uint64_t calls);

template <typename Describe>
__attribute__((noinline, cold)) Exposure* describe_exposure(std::string_view defect, bool is_cured,
                                                            const Describe& describe) {
    const KeepErrno keep_errno;
    FirstCall first;
    describe(first);
    return add_exposure(defect, is_cured, first);
}

// `describe` fills in a FirstCall. Call this only if is_counting().
template <typename Describe>
void count_exposure(std::string_view defect, bool is_cured, const Describe& describe) {
    const KnownExposure* known = known_exposures;
    const char* const wanted = defect.data() + (is_cured ? 1 : 0);
    const char* key = nullptr;
    while ((key = known->defect.load(std::memory_order_acquire)) != wanted && key != nullptr) {
        ++known;
    }
    Exposure& exposure = *(key != nullptr ? known->exposure : describe_exposure(defect, is_cured, describe));
    if (const std::uint64_t calls = ++exposure.calls; calls == exposure.next_line) {
        write_exposure(exposure, calls);
    }
}

// The words that a log's lines have for the job and the user, and for the program.
void add_job_to(Text& line);
void add_executable_to(Text& line);

}  // namespace shim
