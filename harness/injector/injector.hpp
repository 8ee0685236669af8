// The fault injector is the last library in LD_PRELOAD, so it sees the calls that the shim lets through.
// It keeps the ledger of segments that a launch creates, and lets a case hold or fail a call.
#pragma once

namespace injector {

struct Call {
    const char* name;  // "open", "unlink", "shmget", ...; the variants of a call share one name
    const char* path;  // the file that it acts on, or "sysv"
    bool creates;      // it may make a new segment or file
    bool removes;      // it takes a segment's or file's name away
};

// Runs before the call, and may take its time. Returns an errno to fail the call with, or 0 to let it go.
using Interceptor = int (*)(const Call&);

// For a removal, an interceptor may also return this: report success whatever happens.
inline constexpr int succeed = -1;

}  // namespace injector

extern "C" void rmaguard_injector_intercept(injector::Interceptor interceptor);
