// Faults for a process that runs no case, such as the launcher. RMAGUARD_INJECT holds one rule:
//
//     WHO CALL OBJECT OCCURRENCE ACTION      as in: rank0 ftruncate osc_sm 1 28
//
// WHO is "launcher" or "rankN". OBJECT is the first words of a file's name, or "directoryN" for a directory
// N levels below TMPDIR, or "*" for any. ACTION is an errno, "hold-before" or "hold-after". The rule "trace"
// only lists the calls, in the same words. Only calls on /dev/shm, TMPDIR and System V count.
#pragma once

#include "injector.hpp"

namespace injector {

bool has_rule();

struct Ruling {
    int error = 0;
    bool hold_after = false;
};

// May hold the caller until the stage lets it go.
Ruling apply_rule(const Call& call);

void hold();

}  // namespace injector
