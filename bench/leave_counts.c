/* Preloaded by library_coverage.py: a rank that is about to be killed exits first, and so writes its counts.
 */
#include <signal.h>
#include <stdlib.h>

static void leave(int number) { exit(number); } /* NOLINT: at worst this rank's counts are lost */

__attribute__((constructor)) static void prepare(void) { signal(SIGPWR, leave); }
