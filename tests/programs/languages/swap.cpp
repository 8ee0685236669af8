// Each of two ranks swaps 64 bits in the other's window.
#include <mpi.h>

#include <cstdint>
#include <iostream>

int main() {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win window = MPI_WIN_NULL;
    std::int64_t* cell = nullptr;
    const std::int64_t old = std::int64_t{1} << 40U;
    const std::int64_t next = 9;
    std::int64_t fetched = 0;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = old;
    MPI_Win_fence(0, window);
    MPI_Compare_and_swap(&next, &old, &fetched, MPI_INT64_T, 1 - rank, 0, window);
    MPI_Win_fence(0, window);
    std::cout << (fetched == old && *cell == next ? "right\n" : "wrong\n");
    MPI_Win_free(&window);
    return MPI_Finalize();
}
