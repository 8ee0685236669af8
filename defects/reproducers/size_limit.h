#pragma once
#include "frame.h"

#include <signal.h>
#include <sys/resource.h>

/* A write past so many bytes then fails, as on storage that is full. Gives the limit that it replaces. */
static rlim_t limit_file_size(rlim_t bytes) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    return usual.rlim_cur;
}
