// Data that says who wrote it, so that a mismatch tells whose data it is.
#pragma once

#include <string>
#include <vector>

#include "outcomes.hpp"

namespace harness {

// Sent as MPI_INT. From the top: a 3-bit tag, the writer's world rank (5 bits), the round (8), the index
// (16).
using Cell = int;
using Cells = std::vector<Cell>;

inline constexpr Cell guard_cell = 0x1b1b1b1b;

Cell cell_of(int writer, int round, std::size_t index);
Cells pattern_of(int writer, std::size_t count, int round = 0);

// "rank 0 read rank 2's data ...", or nothing if the two are equal.
std::string first_difference(const Cells& actual, const Cells& expected);

// In a case that tries many things in turn, `what` says which one went wrong.
void expect_cells(const Cells& actual, const Cells& expected, const std::string& what = "", Facts facts = {});

inline void expect_pattern(const Cells& actual, int writer, int round = 0) {
    expect_cells(actual, pattern_of(writer, actual.size(), round));
}

}  // namespace harness
