// What the standard allows a program to see.
//
// Atomics act on one element at a time, and those of one actor keep their order. So a cell's legal outcomes
// are those of every interleaving of the actors' sequences on that cell. Where locks exclude each other,
// whole turns interleave instead, and in one order for all the cells of a target.
#pragma once

#include <optional>

#include "program.hpp"

namespace explore {

// A cell that several actors use in one epoch, and that one of them writes.
struct Contest {
    int rank;
    int cell;
    std::vector<std::pair<int, int>> accesses;  // an operation's index, and which of its elements

    // Each has what every access fetches, or zero if it fetches nothing, and last the cell's value.
    std::vector<std::vector<Value>> outcomes;
    std::vector<std::vector<int>> orders;  // of the turns, for each outcome; only where locks exclude
};

using Certain = std::vector<std::optional<Value>>;  // empty where it depends on a contest

struct Expectation {
    std::vector<Certain> fetched;  // by operation
    std::vector<Contest> contests;
};

class Model {
public:
    Model(const Program& program, int window);

    Expectation advance(const Step& epoch);
    const Certain& memory_of(int rank) const { return memory_[rank]; }

private:
    Value after(Value old, const Operation& operation, int element) const;
    void list_outcomes(Contest& contest, const Step& epoch, const std::vector<int>& turns) const;

    const Program& program_;
    int window_;
    std::vector<Certain> memory_;
};

}  // namespace explore
