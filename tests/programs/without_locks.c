/* Runs a command as on a mount that has neither locks nor fallocate. */
#include <fcntl.h>
#include <unistd.h>

#include "call_filter.h"

int main(int count, char** words) {
    const unsigned missing = SECCOMP_RET_ERRNO | EOPNOTSUPP;
    return count < 2 || filter_call(SYS_fallocate, any_command, missing) ||
           filter_call(SYS_fcntl, F_SETLK, missing) || execvp(words[1], words + 1);
}
