// Shows how far one rank gets through an epoch while another computes.
//
// In a busy epoch, world rank 0 makes no MPI call until rank 1 is through its own calls. If rank 1
// stays in one place too long, rank 0 records where rank 1 stands, as the fact `stall`, and goes on. The
// standard allows a stall, so it means something only beside another run of the same program.
#pragma once

#include <cstdint>

#include "program.hpp"

namespace explore {

struct Attempt {
    std::uint64_t number;  // of the program in a search, or of the run in a replay
    bool is_replay;
    bool is_patient = false;  // waits long enough to tell a stall from a rank that was slow
};

class BusyRank {
public:
    static constexpr int through = most_operations + 1;

    BusyRank(const Program& program, Attempt attempt) : program_(program), attempt_(attempt) {}

    // Every rank calls this once the epoch is open.
    void begin(const Step& epoch);

    // The place is an operation's index, the number of operations for the closing calls, or `through`.
    void reach(int place) const;

private:
    void compute(const Step& epoch);

    const Program& program_;
    const Attempt attempt_;
    bool is_watched_ = false;
    bool has_stalled_ = false;
};

}  // namespace explore
