#include "record.hpp"

#include <algorithm>
#include <cstdlib>

#include "appending.hpp"
#include "lines.hpp"
#include "once.hpp"
#include "policy.hpp"
#include "process.hpp"
#include "site.hpp"

namespace shim {
namespace {

constexpr std::string_view end_of_line = "null}\n";  // with the room for a status

// Of the job's own line.
struct {
    char path[PATH_MAX];
    char opening[48];
    long place;
    long size;
    pid_t writer;
} own_line;

time_t start_of_process = 0;

__attribute__((constructor)) void note_the_time() { start_of_process = time(nullptr); }

// gmtime would read the time zone, and so fix it before the program has set its own.
void add_time(Text& text, bool is_whole) {
    const auto seconds = static_cast<std::uint64_t>(start_of_process != 0 ? start_of_process : time(nullptr));
    std::uint64_t year = 1970;
    std::uint64_t month = 1;
    std::uint64_t days = seconds / 86400;
    const auto days_of_month = [&]() -> std::uint64_t {
        const bool leaps = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        return month == 2 ? 28 + leaps : 30 + (month + month / 8) % 2;
    };
    for (; days >= days_of_month(); year += month / 12, month = month % 12 + 1) {
        days -= days_of_month();
    }
    const auto add = [&](const char* before, std::uint64_t number) {
        text << before << number / 10 << number % 10;
    };
    text << year;
    add("-", month);
    if (is_whole) {
        add("-", days + 1), add("T", seconds / 3600 % 24), add(":", seconds / 60 % 60),
            add(":", seconds % 60);
        text << "Z";
    }
}

// Another user may have planted anything under that name.
int open_if_own(const char* path, int flags) {
    const int file = kernel::open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | flags, 0600);
    if (struct stat status{}; file >= 0 && !(kernel::status(file, status) && S_ISREG(status.st_mode) &&
                                             status.st_uid == geteuid() && status.st_nlink == 1)) {
        kernel::close(file);
        return -1;
    }
    return file;
}

// Each host has its own file, since appends from two hosts can overwrite each other on NFS. A folder that
// passes on its group lets that group read.
int open_records(Text& path) {
    add_whole_path(path.keep(0), variable("RMAGUARD_RECORDS"));
    const std::size_t folder = path.size();
    add_time(path << "/", false);
    const std::size_t stem =
        (path << "." << static_cast<std::uint64_t>(geteuid()) << "." << host_name()).size();
    int file = open_if_own((path << ".jsonl").c_str(), O_APPEND);
    if (file >= 0) {
        return file;
    }
    if ((file = open_if_own(path.c_str(), O_APPEND | O_CREAT)) < 0) {
        path.keep(stem) << "." << kernel::nanoseconds(CLOCK_REALTIME) << ".jsonl";
        file = open_if_own(path.c_str(), O_APPEND | O_CREAT | O_EXCL);
    }
    const ShortText name = ShortText() << path.c_str() + folder;
    if (struct stat status{}; file >= 0 && kernel::status(path.keep(folder).c_str(), status)) {
        syscall(SYS_fchmod, file, (status.st_mode & S_ISGID) != 0 ? 0640 : 0600);
    }
    path.keep(folder) << name.c_str();
    return file;
}

void begin_line(Json& line) {
    line << R"({"format":1,"run":")";
    line.add(key_of_launch(), 16) << "\"";
}

void add_job(Json& line) {
    line << R"(,"time":")";
    add_time(line, true);
    line << R"(","uid":)" << static_cast<std::uint64_t>(geteuid());
    line.field("user", user_name() != nullptr ? user_name() : "")
        .field("job", job_id() != nullptr ? job_id() : "");
    line.field("host", host_name()).field("program", script().empty() ? executable() : script());
}

// What the user or the policy has taken out of a job that is guarded.
void add_exceptions(Json& line) {
    ShortText names;
    names << (getenv("RMAGUARD_DISABLE") != nullptr ? getenv("RMAGUARD_DISABLE") : "");
    for_each_exception(
        [](Mode /*mode*/, std::string_view defect, void* list) {
            auto& text = *static_cast<ShortText*>(list);
            text << (text.size() > 0 ? "," : "") << defect;
        },
        &names);
    line.field("without", names.c_str());
}

// The file may have been moved or emptied since.
void record_status(int status, void* /*unused*/) {
    const KeepErrno keep_errno;
    const int file = own_line.writer == getpid() ? open_if_own(own_line.path, 0) : -1;
    if (file < 0) {
        return;
    }
    char found[sizeof own_line.opening] = {};
    syscall(SYS_pread64, file, found, sizeof found, own_line.place);
    if (std::equal(found, found + sizeof found, own_line.opening)) {
        ShortText digits;
        digits << "    " << static_cast<std::uint64_t>(status & 0xff);
        write_quietly(file, digits.c_str() + digits.size() - 4, 4,
                      own_line.place + own_line.size - static_cast<long>(end_of_line.size()));
    }
    kernel::close(file);
}

bool ends_with_one(int file, std::string_view opening) {
    static char tail[16 << 10];
    const long place = std::max(syscall(SYS_lseek, file, 0, SEEK_END) - static_cast<long>(sizeof tail), 0L);
    const long size = syscall(SYS_pread64, file, tail, sizeof tail, place);
    return std::string_view(tail, std::max(size, 0L)).find(opening) != std::string_view::npos;
}

}  // namespace

bool keeps_records() {
    return asked_once([] { return !variable("RMAGUARD_RECORDS").empty(); });
}

Json& Json::string(std::string_view text) {
    constexpr std::size_t longest = 500;
    const std::size_t end = size() + longest;
    *this << "\"";
    for (const char* letter = text.begin(); letter != text.end() && size() < end; ++letter) {
        if (const auto code = static_cast<unsigned char>(*letter);
            code < ' ' || code == '"' || code == '\\') {
            (*this << "\\u00").add(code / 16U, 16).add(code % 16U, 16);
        } else {
            *this << std::string_view(letter, 1);
        }
    }
    *this << "\"";
    return *this;
}

Json& Json::field(std::string_view name, std::string_view text) {
    if (text.empty()) {
        return *this;
    }
    *this << ",\"" << name << "\":";
    return string(text);
}

void record_start(std::string_view mpi, std::uint64_t ranks, std::string_view built_for) {
    const KeepErrno keep_errno;
    static std::atomic<bool> has_started{false};
    if (!keeps_records() || has_started.exchange(true)) {
        return;
    }
    const char* const disabled = getenv("RMAGUARD_DISABLE");
    const bool is_off = mode_of_job() == Mode::leave ||
                        (mode_of_job() == Mode::guard && disabled != nullptr && same_name(disabled, "all"));
    const bool is_guarded = !is_off && mode_of_job() == Mode::guard;
    Json line;
    begin_line(line);
    add_job(line);
    line.field("mpi", mpi) << ",\"ranks\":" << ranks;
    line.field("guard", is_off ? "off" : !built_for.empty() ? "stale" : is_guarded ? "guarded" : "observed");
    line.field("built_for", built_for);
    if (is_guarded) {
        add_exceptions(line);
    }
    line << ",\"status\":" << end_of_line;

    Text path;
    const int file = open_records(path);
    if (file < 0) {
        return;
    }
    own_line.size = static_cast<long>(line.size());
    if (write_quietly(file, line.c_str(), line.size()) == own_line.size) {
        own_line.place = syscall(SYS_lseek, file, 0, SEEK_CUR) - own_line.size;
        own_line.writer = getpid();
        std::copy_n(path.c_str(), path.size(), own_line.path);
        std::copy_n(line.c_str(), sizeof own_line.opening, own_line.opening);
        on_exit(record_status, nullptr);
    }
    kernel::close(file);
}

// Its memory is not on the stack, which may be a thread's small one. A signal handler may find that in use.
void record_event(std::string_view list, std::string_view item, std::size_t telling) {
    static std::atomic<bool> is_busy{false};
    const KeepErrno keep_errno;
    for (int pauses = 0; !keeps_records() || is_busy.exchange(true); kernel::sleep(1'000'000)) {
        if (!keeps_records() || ++pauses == 1000) {
            return;
        }
    }
    static Text path;
    static Json line;
    if (const int file = open_records(path); file >= 0) {
        line.keep(0);
        begin_line(line);
        line << ",\"" << list << "\":[";
        const std::size_t opening = line.size() + std::min(telling, item.size());
        line << item << "]";
        add_job(line);
        if (!ends_with_one(file, {line.c_str(), opening}) && (line << "}\n").complete()) {
            write_quietly(file, line.c_str(), line.size());
        }
        kernel::close(file);
    }
    is_busy = false;
}

void record_a_failing_status() {
    static std::atomic<pid_t> rank{0};
    const auto at_exit = [](int status, void* /*unused*/) {
        if ((status & 0xff) != 0 && rank == getpid()) {
            record_event("statuses", (ShortText() << static_cast<std::uint64_t>(status & 0xff)).c_str());
        }
    };
    if (keeps_records() && rank.exchange(getpid()) == 0) {
        on_exit(at_exit, nullptr);
    }
}

}  // namespace shim
