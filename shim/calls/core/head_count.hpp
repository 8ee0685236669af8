// Finds out whether every rank has the collective mends, without help from a rank that has no guard.
//
// As MPI starts, each guarded rank leaves a mark in the launcher's store, before the fence that the library
// makes anyway. After that fence a mark is there or never will be, so no clock is needed.
#pragma once

#include "core/library.hpp"

namespace shim {

// Whether every rank of the communicator has the same collective mends on. All that have them get one answer,
// and the job is told of a no. It sends nothing, and takes any communicator. It takes constant time, but for
// spans_jobs(), which Open MPI needs only while it has a communicator with another job.
bool all_are_guarded(MPI_Comm communicator);

// The same for all of this job, which under sessions has no communicator. Every rank must ask.
bool is_whole_job_guarded();

// The lowest bit of a mark is for what one rank knows and all must act on. The rest stands for the collective
// mends that are on, and a rank that has none leaves no mark.
inline constexpr std::uint64_t refuses_pt2pt = 1;
inline std::uint64_t own_mark = 0;

// Every mark of the job, joined with OR, or 0 if the ranks differ in their mends.
std::uint64_t marks_of_the_job();

// `job` is the group of MPI_COMM_WORLD, or of a session's mpi://WORLD.
void count_heads(MPI_Group job);

// Each family defines these.

void prepare_to_leave_mark();

// Whether this rank has left its mark, and the library has since made a fence that brings all others.
bool can_read_marks();

// 0 for a rank that has left none.
std::uint64_t mark_of(int rank);

// False only if no communicator of this process spans several jobs.
bool has_met_other_jobs();

}  // namespace shim
