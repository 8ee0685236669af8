// Reads a small text file, and takes it apart without copying. Nothing here calls malloc.
#pragma once

#include <string_view>

#include "text.hpp"

namespace shim {

// As LARGEST in deployment/policy.py.
inline constexpr std::size_t largest_text = 64 << 10;

// The whole of a regular file of at most that size, in memory that stays. Empty for anything else.
std::string_view content_of(std::string_view path);

// As much of a file as fits, in one read.
std::string_view start_of(const char* path, char* buffer, std::size_t size);

// Removes what comes before the first of these separators, which may be nothing, and that separator.
std::string_view take_until(std::string_view& text, std::string_view separators);

// Removes a line's first word, and the blanks around it.
std::string_view take_field(std::string_view& line);

// Whether the typed word is that name, in any letter case and with _ for -.
bool same_name(std::string_view typed, std::string_view name);

// In the pattern * stands for any text, with slashes too, and ? for one byte.
bool fits_pattern(std::string_view text, std::string_view pattern);

// A relative path is taken to start at the working directory.
void add_whole_path(Text& text, std::string_view path);

}  // namespace shim
