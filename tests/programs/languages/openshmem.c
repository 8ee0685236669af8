/* Starts and ends, and in between makes the call that the compiler's -D chooses. */
#include <shmem.h>
#include <stdio.h>

/* Its name only looks like one of OpenSHMEM's. */
void own_shmem_sum_reduce(void) {}

int main(void) {
    static int cell = 7;
    int is_right = 1;
    shmem_init();
#if defined(SWAP)
    is_right = shmem_int_atomic_compare_swap(&cell, 7, 9, (shmem_my_pe() + 1) % shmem_n_pes()) == 7;
#elif defined(TEAM)
    static int largest;
    is_right = shmem_int_max_reduce(SHMEM_TEAM_WORLD, &largest, &cell, 1) == 0;
#endif
    shmem_finalize();
    puts(is_right && cell > 0 ? "right" : "WRONG");
    return !is_right;
}
