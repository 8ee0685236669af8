#include "lines.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "kernel.hpp"

namespace shim {
namespace {

__attribute__((noinline)) void add_working_directory(Text& text) {
    const KeepErrno keep_errno;
    if (char folder[PATH_MAX]; getcwd(folder, sizeof folder) != nullptr) {
        text << folder << "/";
    }
}

}  // namespace

std::string_view start_of(const char* path, char* buffer, std::size_t size) {
    const KeepErrno keep_errno;
    const int file = kernel::open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status {};
    const bool is_regular = file >= 0 && kernel::status(file, status) && S_ISREG(status.st_mode);
    const long done = is_regular ? TEMP_FAILURE_RETRY(syscall(SYS_read, file, buffer, size)) : 0;
    if (file >= 0) {
        kernel::close(file);
    }
    return {buffer, static_cast<std::size_t>(std::max(done, 0L))};
}

std::string_view content_of(std::string_view path) {
    const KeepErrno keep_errno;
    void* const memory = path.empty() ? MAP_FAILED
                                      : mmap(nullptr, largest_text + 1, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return {};
    }
    // The path lies there first, since a thread's stack may be small.
    char* const buffer = static_cast<char*>(memory);
    std::copy_n(path.begin(), std::min(path.size(), largest_text), buffer);
    const std::string_view text = start_of(buffer, buffer, largest_text + 1);
    return text.size() <= largest_text ? text : std::string_view();
}

std::string_view take_until(std::string_view& text, std::string_view separators) {
    const std::string_view first(text.data(), std::min(text.find_first_of(separators), text.size()));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
}

std::string_view take_field(std::string_view& line) {
    constexpr std::string_view blanks = " \t\r";
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    const std::string_view field = take_until(line, blanks);
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    line.remove_suffix(line.size() - (line.find_last_not_of(blanks) + 1));
    return field;
}

bool same_name(std::string_view typed, std::string_view name) {
    const auto folded = [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter == '_' ? '-' : letter;
    };
    return std::equal(typed.begin(), typed.end(), name.begin(), name.end(),
                      [&](char left, char right) { return folded(left) == folded(right); });
}

// Only the last star ever has to take more.
bool fits_pattern(std::string_view text, std::string_view pattern) {
    std::size_t next = 0;
    std::size_t behind_star = 0;
    std::size_t taken_by_star = 0;
    for (std::size_t place = 0; place < text.size();) {
        if (next < pattern.size() && pattern[next] == '*') {
            behind_star = ++next;
            taken_by_star = place;
        } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == text[place])) {
            ++next, ++place;
        } else if (behind_star != 0) {
            next = behind_star;
            place = ++taken_by_star;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

void add_whole_path(Text& text, std::string_view path) {
    if (!path.empty() && path[0] != '/') {
        add_working_directory(text);
        path.remove_prefix(path.find("./") == 0 ? 2 : 0);
    }
    text << path;
}

}  // namespace shim
