// The start and end of MPI. The harness makes these calls itself unless a case has its own job.
#pragma once

#include <mpi.h>

#include <string>

namespace harness {

// MPI_Init_thread, then reports this rank, the world's size and the libmpi that was loaded.
void start_mpi(bool with_threads = false);
void finish_mpi();
bool mpi_is_running();

// This rank's place in MPI_COMM_WORLD. It stays known after finish_mpi().
int world_rank();
int world_size();

bool is_open_mpi();

// The osc component that serves a window: "rdma", "sm", ...; empty if the library has no such components.
std::string component_of(MPI_Win window);

// Ends a case as unsupported unless the MPI provides MPI_THREAD_MULTIPLE.
void require_threads();

}  // namespace harness
