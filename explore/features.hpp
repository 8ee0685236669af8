// Words for what a program uses. They name a failure's cause, and steer the generator away from it.
#pragma once

#include <set>
#include <unordered_map>

#include "program.hpp"

namespace explore {

Names features_of(const Window& window);
Names features_of(const Window& window, const Step& epoch);
Names features_of(const Window& window, const Step& epoch, const Operation& operation);
std::set<std::string> features_of(const Program& program);

// Of the operation, or else the epoch or window, that has the most. The generator avoids one such part at a
// time.
Names features_of_one_part(const Program& program);

class Avoidance {
public:
    // One rule per line, as in "create|dynamic accumulate max|min": what has a word of every part is avoided.
    explicit Avoidance(const std::string& rules);

    bool is_empty() const { return ends_.empty(); }
    bool covers(const Names& features) const;

private:
    // The parts of all rules are numbered in one row, and each rule ends before one of these.
    std::vector<std::size_t> ends_;
    std::unordered_map<std::string, std::vector<std::size_t>> parts_with_;
};

}  // namespace explore
