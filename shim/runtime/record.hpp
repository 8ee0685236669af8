// The job's record, in the folder RMAGUARD_RECORDS. docs/records.md has the format, and records/reading.py
// reads it. No failure in here reaches the job.
//
// The first rank appends the job's line as MPI starts, and writes its exit status into that. Any rank appends
// what it meets, at once, so that a killed job leaves it too.
#pragma once

#include <cstdint>
#include <string_view>

#include "text.hpp"

namespace shim {

bool keeps_records();

// Under an MPI that the second library was not built for, `built_for` names the one that it was.
void record_start(std::string_view mpi, std::uint64_t ranks, std::string_view built_for = {});

// For each rank but the first.
void record_a_failing_status();

// A piece of JSON.
class Json : public Text {
public:
    // A long text is cut, so that every line fits.
    Json& string(std::string_view text);

    // With a comma before it. An empty text is left out.
    Json& field(std::string_view name, std::string_view text);
};

// Adds an item to the list `met`, `aside`, `lost` or `statuses`, unless another rank of this host has just
// added one that is the same in its first `telling` bytes.
void record_event(std::string_view list, std::string_view item, std::size_t telling = PATH_MAX);

}  // namespace shim
