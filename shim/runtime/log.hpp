// What RMAGUARD_LOG asks for: a line when a mend acts, and at exit how often each did.
#pragma once

#include <initializer_list>
#include <string_view>

#include "text.hpp"

namespace shim {

bool has_log();
bool has_log_file();

// Counts that a mend has acted, and writes a line.
void log(std::string_view mend, std::string_view action, std::string_view subject);

// Only counts, for a mend that may act on every call.
void count(std::string_view mend);

// Writes a line although nobody asked: to stderr, or for `report` to the log's file if there is one.
void warn(std::initializer_list<std::string_view> pieces);
void report(std::initializer_list<std::string_view> pieces);

// For a line that is built apart: how each begins, and `report` for the whole of it.
void add_process_to(Text& line);
void write_to_log(Text& line);

}  // namespace shim
