#include "policy.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "digest.hpp"
#include "lines.hpp"
#include "mpi_paths.hpp"
#include "once.hpp"
#include "process.hpp"
#include "site.hpp"

namespace shim {
namespace {

struct Rule {
    Mode mode = Mode::guard;
    std::string_view defect;
    bool fits = false;
};

// Without its comment.
std::string_view take_line(std::string_view& lines) {
    const std::string_view line = take_until(lines, "\n");
    return {line.data(), std::min({line.find(" #"), line.find("\t#"), line.size()})};
}

std::string_view lines_of_policy() {
    return read_once([] {
        std::string_view lines = content_of(variable("RMAGUARD_POLICY"));
        lines.remove_prefix(starts_with(lines, "\xef\xbb\xbf") ? 3 : 0);
        for (std::string_view rest = lines; !rest.empty();) {
            if (std::string_view line = take_line(rest); same_name(take_field(line), "format")) {
                return line == "1" ? lines : std::string_view();
            }
        }
        return lines;
    });
}

bool read_mode(std::string_view word, Mode& mode) {
    mode = same_name(word, "observe") ? Mode::observe : same_name(word, "leave") ? Mode::leave : Mode::guard;
    return mode != Mode::guard || same_name(word, "guard");
}

// A pattern without a slash is for the last part of the path.
bool is_path_of(std::string_view pattern, std::string_view path) {
    return !path.empty() && fits_pattern(pattern.find('/') == pattern.npos ? name_in(path) : path, pattern);
}

bool is_this_user(std::string_view typed) {
    return typed == (ShortText() << static_cast<std::uint64_t>(getuid())).c_str() ||
           (user_name() != nullptr && typed == user_name());
}

Rule rule_in(std::string_view line) {
    Rule rule;
    rule.fits = read_mode(take_field(line), rule.mode);
    while (rule.fits && !line.empty()) {
        const std::string_view key = take_field(line);
        if (same_name(key, "program")) {
            rule.fits = is_path_of(line, executable()) || is_path_of(line, script());
            break;
        }
        const std::string_view value = take_field(line);
        rule.defect = same_name(key, "defect") ? value : rule.defect;
        rule.fits =
            !value.empty() && (same_name(key, "defect") || (same_name(key, "user") && is_this_user(value)));
    }
    return rule;
}

}  // namespace

// The last rule that fits wins. One that names a defect cannot cure what the user wants only observed.
Mode mode_of(std::string_view name) {
    const char* const asked = getenv("RMAGUARD_OBSERVE");
    const std::string_view word = asked != nullptr ? asked : "";
    const bool is_users_choice = word == "0" || word == "1";
    Mode mode = word == "1" || (!is_users_choice && variable("RMAGUARD_MODE") == "observe") ? Mode::observe
                                                                                            : Mode::guard;
    for (std::string_view lines = word != "1" ? lines_of_policy() : ""; !lines.empty();) {
        const Rule rule = rule_in(take_line(lines));
        if (rule.fits && (rule.defect.empty() ? !is_users_choice : stands_for(rule.defect, name))) {
            mode = rule.mode;
        }
    }
    return mode;
}

Mode mode_of_job() { return mode_of({}); }

void for_each_exception(void (*visit)(Mode, std::string_view, void*), void* state) {
    for (std::string_view lines = lines_of_policy(); !lines.empty();) {
        const Rule rule = rule_in(take_line(lines));
        if (rule.fits && !rule.defect.empty() && rule.mode != mode_of_job() &&
            mode_of(rule.defect) == rule.mode) {
            visit(rule.mode, rule.defect, state);
        }
    }
}

bool has_policy() { return !lines_of_policy().empty(); }

// A file may meet a defect in every call, so the last answers are kept, each in the lowest bit of a digest.
bool is_quiet(std::string_view path) {
    static std::atomic<std::uint64_t> answers[16]{};
    if (path.empty() || !has_policy()) {
        return false;
    }
    const std::uint64_t digest = digest_of(path) | 1U;
    std::atomic<std::uint64_t>& kept = answers[digest / 2 % std::size(answers)];
    if (const std::uint64_t answer = kept; (answer | 1U) == digest) {
        return answer == digest;
    }
    bool fits = false;
    for (std::string_view lines = lines_of_policy(); !lines.empty() && !fits;) {
        std::string_view line = take_line(lines);
        fits = same_name(take_field(line), "quiet") && is_path_of(line, path);
    }
    kept = fits ? digest : digest - 1;
    return fits;
}

}  // namespace shim
