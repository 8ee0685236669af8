/* usage: filtered refuse|kill|allow COMMAND... */
#include <unistd.h>

#include "call_filter.h"

int main(int argc, char** argv) {
    const int first = argc > 2 ? argv[1][0] : 0;
    const unsigned action = first == 'r'   ? refuse
                            : first == 'k' ? SECCOMP_RET_KILL_PROCESS
                                           : SECCOMP_RET_ALLOW;
    return first == 0 || filter_single_copy(action) || execvp(argv[2], argv + 2);
}
