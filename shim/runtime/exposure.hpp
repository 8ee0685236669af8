// Counts the calls that meet a defect, while a job is observed, or has a log or a record.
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

// A record says only what a job has met, and not how often.
bool has_use_for_counts();

// `seen` is for a call that has gone wrong in this run, or would have without the cure. `could` is for one
// that goes wrong with other values or timing.
enum class Certainty : char { could, seen };

// The calls of one alarm. A defect's name is a literal, so a place in it will do as their key.
struct Alarm {
    std::string_view defect;
    bool is_cured;
    Certainty certainty;
    bool is_guarded = false;  // whether the mend is on, though it cannot cure these

    const char* key() const {
        return defect.data() + (is_cured ? 1 : 0) + (certainty == Certainty::seen ? 2 : 0);
    }
};

// What is said of the first call that meets a defect.
struct FirstCall {
    ShortText call;
    ShortText subject;  // the file or the window
    ShortText site;     // FILE+0xADDRESS, as addr2line takes them
    ShortText callers;  // the next addresses in that file, for a library that is linked into it
    ShortText through;  // the libraries between that and MPI
    bool is_logged = true;
};

// guard/exposures.py reads this layout.
struct Exposure {
    std::atomic<std::uint64_t> calls;
    std::uint64_t next_line;  // the count at which the next line is due, or 0 if it has no lines
    char text[4080];
};

struct KnownExposure {
    std::atomic<const char*> key;
    Exposure* exposure;
};

inline KnownExposure known_exposures[96]{};

Exposure* add_exposure(const Alarm& alarm, const FirstCall& first);
void write_exposure(Exposure& exposure, std::uint64_t calls);

template <typename Describe>
__attribute__((noinline, cold)) Exposure* describe_exposure(const Alarm& alarm, const Describe& describe) {
    const KeepErrno keep_errno;
    FirstCall first;
    describe(first);
    return add_exposure(alarm, first);
}

// `describe` fills in a FirstCall. Call this only if is_counting().
template <typename Describe>
void count_exposure(const Alarm& alarm, const Describe& describe) {
    const KnownExposure* known = known_exposures;
    const char* key = nullptr;
    while ((key = known->key.load(std::memory_order_acquire)) != alarm.key() && key != nullptr) {
        ++known;
    }
    Exposure& exposure = *(key != nullptr ? known->exposure : describe_exposure(alarm, describe));
    if (const std::uint64_t calls = ++exposure.calls; calls == exposure.next_line) {
        write_exposure(exposure, calls);
    }
}

// The words that a log's lines have for the job and the user, and for the program.
void add_job_to(Text& line);
void add_executable_to(Text& line);

}  // namespace shim
