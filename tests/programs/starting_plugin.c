/* A plugin that starts MPI as it is loaded, as a static object of C++ would. The loader's lock is held then.
 */
#include <mpi.h>
#include <stddef.h>

__attribute__((constructor)) static void start(void) { MPI_Init(NULL, NULL); }

int finish(void) { return MPI_Finalize(); }
