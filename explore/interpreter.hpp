#pragma once

#include "busy_rank.hpp"
#include "program.hpp"

namespace explore {

struct Complaint {
    std::string sentence;
    const char* buffer = "window";  // or "result"

    bool empty() const { return sentence.empty(); }
};

// Collective over the world. Gives the first thing that this rank saw and the model forbids, or nothing.
// A call that fails ends the launch. `describes` notes each window's component in the journal.
Complaint interpret(const Program& program, Attempt attempt, bool describes);

// A C program that does the same, and prints "WRONG:" and fails where it sees what the model forbids. It has
// no busy rank, and judges only the first two contests of an epoch, each alone.
std::string as_c(const Program& program);

}  // namespace explore
