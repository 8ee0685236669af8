// Every call that moves data, as a value, and a model of what the standard says that it does.
#pragma once

#include "epochs.hpp"

namespace harness {

// One side of a transfer.
struct Side {
    void* buffer;  // unused at the target
    int count;
    MPI_Datatype type;
};

struct Transfer {
    Side origin;
    Side result;
    Side target;
    int rank;
    MPI_Aint displacement;
    MPI_Win window;
};

enum class Effect { none, replace, exclusive_or };

struct Operation {
    const char* name;
    Effect effect;     // on the target, with the origin's data
    bool fetches;      // the target's old data, into the result buffer
    bool has_request;  // so it needs a passive epoch
    // Gives MPI_REQUEST_NULL if the call has no request.
    MPI_Request (*start)(const Transfer&);
};

const std::vector<Operation>& operations();
std::vector<Operation> operations_named(const std::set<std::string>& names);

// Its call, completion and reduction, in the explorer's words. `count` is the number of its elements.
Facts facts_of(const Operation& operation, std::size_t count);

// Starts it, and waits for its request.
void perform(const Operation& operation, const Transfer& transfer);

// The cells that a side's elements occupy, in their order, from the start of its buffer.
using Places = std::vector<std::size_t>;

struct Buffers {
    Cells origin;
    Cells result;
    Cells window;
};

// The three buffers of a rank before a transfer, `cells` long. All that a transfer leaves alone is a guard.
Buffers buffers_of(int rank, std::size_t cells, int round);

// So many cells from `first` on, at every side.
Transfer of_cells(Buffers& mine, std::size_t first, int count, int target, const Window& window);

// Compares this rank's buffers with the model's, after each rank of a ring has accessed its next neighbour.
// With no places given, the transfer was of `count` cells from cell `margin` on, at every side.
struct Footprint {
    std::size_t count;
    const Places* origin = nullptr;
    const Places* result = nullptr;
    const Places* target = nullptr;
};

inline constexpr std::size_t margin = 8;

void expect_model(const Operation& operation, const Footprint& footprint, const Buffers& mine, int previous,
                  int next, int round, const std::string& what);

}  // namespace harness
