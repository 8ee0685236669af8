#include "mpi_paths.hpp"

namespace shim {
namespace {

using std::string_view;
constexpr string_view decimal = "0123456789";
constexpr string_view hexadecimal = "0123456789abcdef";

bool take_prefix(string_view& text, string_view prefix) {
    const bool found = starts_with(text, prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

// Removes the last field and the separators before it, and returns that field.
string_view take_last(string_view& text, char separator) {
    const std::size_t start = text.rfind(separator) + 1;  // npos wraps to 0
    const string_view field(text.data() + start, text.size() - start);
    text.remove_suffix(field.size());
    while (!text.empty() && text.back() == separator) {
        text.remove_suffix(1);
    }
    return field;
}

bool made_of(string_view text, string_view letters) {
    return !text.empty() && text.find_first_not_of(letters) == string_view::npos;
}

// HOST.JOB.NUMBER, where the host may hold dots of its own.
bool is_host_job_number(string_view name) {
    return made_of(take_last(name, '.'), decimal) && made_of(take_last(name, '.'), hexadecimal) &&
           !name.empty();
}

bool take_unique_mark(string_view& name) {
    const std::size_t mark = name.rfind(unique_mark);
    if (mark == string_view::npos) {
        return false;
    }
    string_view numbers = name;
    numbers.remove_prefix(mark + unique_mark.size());
    if (!made_of(numbers, "0123456789-")) {
        return false;
    }
    name.remove_suffix(name.size() - mark);
    return true;
}

bool is_session_directory(string_view path) {
    string_view launcher = take_last(path, '/');
    string_view top = take_last(path, '/');
    const bool named = take_prefix(top, "ompi.")
                           ? take_prefix(launcher, "pid.") || take_prefix(launcher, "jf.")
                           : take_prefix(top, "prte.") && take_prefix(launcher, "dvm.");
    return named && made_of(launcher, decimal) && made_of(take_last(top, '.'), decimal) && !top.empty();
}

}  // namespace

string_view name_in(string_view path) { return take_last(path, '/'); }

string_view session_directory_of(string_view path) {
    while (!path.empty() && !is_session_directory(path)) {
        if (take_last(path, '/') == "..") {
            return {};
        }
    }
    return path;
}

PathKind kind_of(string_view path) {
    string_view name = take_last(path, '/');
    if (name == "..") {
        return PathKind::foreign;
    }
    const bool is_unique = take_unique_mark(name);
    if (take_prefix(name, "osc_")) {
        if (!(take_prefix(name, "rdma.") || take_prefix(name, "sm.")) || !is_host_job_number(name)) {
            return PathKind::other_window;
        }
        return is_unique ? PathKind::unique_window : PathKind::window;
    }
    if ((take_prefix(name, "vader_segment.") || take_prefix(name, "sm_segment.")) &&
        is_host_job_number(name)) {
        return PathKind::btl_segment;
    }
    return session_directory_of(path).empty() ? PathKind::foreign : PathKind::session_file;
}

string_view job_directory_of(string_view path) {
    take_last(path, '/');
    string_view above = path;
    return made_of(take_last(above, '/'), decimal) && is_session_directory(above) ? path : string_view();
}

}  // namespace shim
