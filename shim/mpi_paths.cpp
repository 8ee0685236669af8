#include "mpi_paths.hpp"

namespace shim {
namespace {

using std::string_view;
constexpr string_view decimal = "0123456789";
constexpr string_view hexadecimal = "0123456789abcdef";

bool take_prefix(string_view& text, string_view prefix) {
    if (text.size() < prefix.size() || string_view(text.data(), prefix.size()) != prefix) {
        return false;
    }
    text.remove_prefix(prefix.size());
    return true;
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

bool is_unique_window(string_view name) {
    const std::size_t mark = name.rfind(unique_mark);
    if (mark == string_view::npos) {
        return false;
    }
    const string_view original(name.data(), mark);
    name.remove_prefix(mark + unique_mark.size());
    return is_host_job_number(original) && made_of(name, "0123456789-");
}

// Whether the path ends in ompi.HOST.UID/pid.N or ompi.HOST.UID/jf.N.
bool is_job_family_directory(string_view path) {
    string_view family = take_last(path, '/');
    string_view top = take_last(path, '/');
    return (take_prefix(family, "pid.") || take_prefix(family, "jf.")) && made_of(family, decimal) &&
           take_prefix(top, "ompi.") && made_of(take_last(top, '.'), decimal) && !top.empty();
}

bool is_in_session(string_view directory) {
    while (!directory.empty() && !is_job_family_directory(directory)) {
        if (take_last(directory, '/') == "..") {
            return false;
        }
    }
    return !directory.empty();
}

}  // namespace

PathKind kind_of(string_view path) {
    string_view name = take_last(path, '/');
    if (take_prefix(name, "osc_")) {
        if (!take_prefix(name, "rdma.")) {
            return PathKind::other_window;
        }
        if (is_unique_window(name)) {
            return PathKind::unique_window;
        }
        return is_host_job_number(name) ? PathKind::rdma_window : PathKind::other_window;
    }
    if ((take_prefix(name, "vader_segment.") || take_prefix(name, "sm_segment.")) &&
        is_host_job_number(name)) {
        return PathKind::btl_segment;
    }
    return is_in_session(path) ? PathKind::session_file : PathKind::foreign;
}

string_view job_directory_of(string_view path) {
    take_last(path, '/');
    string_view above = path;
    return made_of(take_last(above, '/'), decimal) && is_job_family_directory(above) ? path : string_view();
}

}  // namespace shim
