// A notice board for the ranks of one case, made of files. It works inside an intercepted call, and before
// and after MPI runs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace harness {

// Polls until `event` happens. The cap is far beyond any honest wait, so reaching it is `broken`.
void await(const std::string& description, const std::function<bool()>& event);

// Polls until `event` happens, and returns true; or until all of `processes` have been asleep or gone for
// a while, when nobody is left to cause it. A loaded machine only makes the wait longer.
bool await_unless_idle(const std::vector<int>& processes, const std::function<bool()>& event);

namespace board {

void post(const std::string& notice, const std::string& value = "");
std::optional<std::string> read(const std::string& notice);
std::string await(const std::string& notice);

// Starts an empty board, for the next case.
void clear();

}  // namespace board
}  // namespace harness
