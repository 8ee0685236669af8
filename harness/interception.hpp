// A case's handle on the fault injector.
#pragma once

#include <functional>
#include <string>

#include "goal.hpp"
#include "injector/injector.hpp"

namespace harness {

using injector::Call;

// While one lives, `policy` runs before each of this thread's calls on files and segments. It returns an
// errno to fail the call with, or 0. The goal is reached when it fails a call or calls note_injection(), so
// a case whose injection never happened does not pass.
class Interception : Uncopied {
public:
    Interception(const Goal& goal, std::function<int(const Call&)> policy);
    ~Interception();
};

// Records that the injector fired, as evidence: "held unlink(PATH)".
void note_injection(const char* action, const Call& call);

inline bool is(const Call& call, const std::string& name) { return name == call.name; }

}  // namespace harness
