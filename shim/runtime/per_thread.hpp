// Declares a variable of which each thread has its own.
#pragma once

// Any other model may allocate at the first use, which can be in a signal handler.
#define PER_THREAD __attribute__((tls_model("initial-exec"))) thread_local
