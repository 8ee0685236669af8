#pragma once
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, wrong;
static void reproduce(void);

static inline void expect(const char* what, long long expected, long long found) {
    if (found != expected && !wrong++) {
        printf("WRONG: rank %d, %s: expected %lld, found %lld\n", rank, what, expected, found);
        fflush(stdout);
    }
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    reproduce();
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    if (!wrong && rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return wrong;
}
