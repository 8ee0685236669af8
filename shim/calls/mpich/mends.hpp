// The mends that wrap MPICH's calls, one file each. hooks.cpp shows where each one acts.
#pragma once

#include "../mends.hpp"

namespace shim {

// exact_base.cpp. The first goes around a call that makes a window, and the others are for UCX's.
void set_making_a_window(bool making);
void note_registration(const void* parameters);
void correct_registration(void* attributes);

// match_posts.cpp
bool wants_posts_matched();
void open_channel(MPI_Comm communicator, WindowFacts& facts);
void close_channel(Channel* channel);
int post_by_message(MPI_Group origins, int assertion, MPI_Win window);
int start_by_message(MPI_Group targets, int assertion, MPI_Win window);

// fetch_whole_pair.cpp
bool wants_whole_pairs();
int fetch_whole_pair(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                     MPI_Op op, MPI_Win window);

// split_by_job.cpp
bool wants_split_by_job();
int split_by_job(MPI_Comm communicator, int kind, int key, MPI_Info info, MPI_Comm* part);

}  // namespace shim
