#include "job.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <regex>

#include "board.hpp"
#include "lifetime.hpp"
#include "needs.hpp"
#include "window.hpp"

namespace harness {
namespace {

constexpr int could_not_start = 125;

std::map<std::string, const Program*>& programs() {
    static std::map<std::string, const Program*> by_name;
    return by_name;
}

int shell_status(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

[[noreturn]] void give_up(const char* what) {
    std::perror(what);
    _exit(could_not_start);
}

void continue_in_child() {
    const pid_t child = fork();
    int status = 0;
    if (child != 0) {
        _exit(child > 0 && waitpid(child, &status, 0) == child ? shell_status(status) : could_not_start);
    }
}

// Returns in process 2 of the new namespace, as under a container's init.
void enter_pid_namespace() {
    if (unshare(CLONE_NEWPID | CLONE_NEWNS) != 0) {
        give_up("a new PID namespace");
    }
    continue_in_child();
    if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0) {
        give_up("a /proc for a new PID namespace");
    }
    continue_in_child();
}

std::string condensed(const std::string& output) {
    static const std::regex layout(R"((-{20,}|={20,}|\s)+)");
    return std::regex_replace(output.substr(0, 3000), layout, " ");
}

bool died_of_signal(const Outcome& outcome) {
    static const std::regex obituary(
        R"(exited on\s+signal (?!15|9 )|Process received signal|\(signal (?!15|9\))\d+\))");
    const int signal = outcome.status - 128;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGXFSZ ||
           std::regex_search(outcome.output.substr(0, 20'000), obituary);
}

void fail_job(const Outcome& outcome) {
    fail(died_of_signal(outcome) ? "crash" : "error",
         text("the job ended with status ", outcome.status, ": "), {{"status", text(outcome.status)}},
         condensed(outcome.output));
}

}  // namespace

Program::Program(const char* program_name, void (*program_body)(const std::string&))
    : name(program_name), body(program_body) {
    programs().emplace(name, this);
}

const Program* Program::named(const std::string& name) { return programs().at(name); }

void Program::run(const std::string& argument) const {
    try {
        body(argument);
    } catch (const testing::AssertionException&) {  // from unsupported()
        finish_mpi();
    }
    std::ofstream(text(reports_directory(), "/finished.", getenv("RMAGUARD_JOB")), std::ios::app) << "rank\n";
}

void use_windows() {
    for (const Flavor flavor : {Flavor::shared, Flavor::allocate}) {
        const Window window(world(), flavor, 4096);
        const int next = world().next();
        const Cells sent = pattern_of(world_rank(), 4096);
        window.fence();
        CHECKED(MPI_Put(sent.data(), 4096, MPI_INT, next, window.at(next), 4096, MPI_INT, window));
        window.fence();
        expect_cells(window.local(), pattern_of(world().previous(), 4096), "MPI_Put");
    }
}

bool was_spawned() {
    MPI_Comm parents = MPI_COMM_NULL;
    CHECKED(MPI_Comm_get_parent(&parents));
    return parents != MPI_COMM_NULL;
}

MPI_Comm join_family(std::string program) {
    MPI_Comm others = MPI_COMM_NULL;
    CHECKED(MPI_Comm_get_parent(&others));
    std::string option = "--program";
    std::string no_argument = "=";
    char* arguments[] = {option.data(), program.data(), no_argument.data(), nullptr};
    if (others == MPI_COMM_NULL && RETURNED(MPI_Comm_spawn("./cases", arguments, 2, MPI_INFO_NULL, 0, world(),
                                                           &others, MPI_ERRCODES_IGNORE)) != MPI_SUCCESS) {
        unsupported("this MPI cannot spawn processes here");
    }
    return others;
}

const Program ordinary_job("ordinary_job", [](const std::string&) {
    start_mpi();
    use_windows();
    finish_mpi();
});

Job::Job(const Program& program, std::string argument) : program_(program), argument_(std::move(argument)) {
    static int jobs = 0;
    output_path_ = text(reports_directory(), "/output.", ++jobs);
    variables_["RMAGUARD_JOB"] = text(jobs);
}

Job& Job::set(const std::string& variable, const std::string& value) {
    variables_[variable] = value;
    return *this;
}

Job& Job::temporary_directory(const std::string& path) {
    return set("TMPDIR", path).set("TMP", path).set("TEMP", path);
}

Job& Job::soft_limit(int resource, rlim_t value) {
    limits_[resource] = value;
    return *this;
}

Job& Job::inject(const std::string& rule, const Goal& goal) {
    injection_ = goal;
    return set("RMAGUARD_INJECT", rule);
}

Job& Job::doomed() {
    is_doomed_ = true;
    return *this;
}

Job& Job::without_launcher() {
    has_launcher_ = false;
    return *this;
}

Job& Job::unguarded() {
    uses_run_ = false;
    return *this;
}

Job& Job::bare_preload() {
    unguarded();
    for (const std::string& assignment : report_lines("bare-preload")) {
        set(assignment.substr(0, assignment.find('=')), assignment.substr(assignment.find('=') + 1));
    }
    return *this;
}

Job& Job::in_new_pid_namespace() {
    has_pid_namespace_ = true;
    return *this;
}

// The runner writes each part of the command to a file, one word per line.
std::vector<std::string> Job::command() const {
    std::vector<std::string> words;
    for (const char* part : {uses_run_ ? "guard" : "", has_launcher_ ? "launcher" : "", "executable"}) {
        const std::vector<std::string> lines =
            *part != '\0' ? report_lines(part) : std::vector<std::string>();
        words.insert(words.end(), lines.begin(), lines.end());
    }
    words.insert(words.end(), {"--program", program_.name, "=" + argument_});
    return words;
}

void Job::become_job() const {
    std::vector<std::string> words = command();
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);

    const int output = open(output_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) {
        give_up(output_path_.c_str());
    }
    if (has_pid_namespace_) {
        enter_pid_namespace();
    }
    for (const auto& [variable, value] : variables_) {
        setenv(variable.c_str(), value.c_str(), 1);
    }
    for (const auto& [resource, value] : limits_) {
        rlimit limit{};
        getrlimit(resource, &limit);
        limit.rlim_cur = value;
        if (setrlimit(resource, &limit) != 0) {
            give_up("a soft limit");
        }
    }
    execvp(pointers[0], pointers.data());
    give_up(pointers[0]);
}

Job& Job::start() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    step("starting a job");
    pid_ = fork();
    if (pid_ == 0) {
        become_job();
    }
    if (pid_ < 0) {
        broken("cannot fork");
    }
    return *this;
}

bool Job::has_ended() {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = shell_status(status);
    }
    return status_.has_value();
}

Outcome Job::wait() {
    step("waiting for the job to end");
    while (!has_ended()) {
        usleep(2000);
    }
    std::string output;
    std::getline(std::ifstream(output_path_), output, '\x1e');
    output.erase(std::remove(output.begin(), output.end(), '\0'), output.end());
    if (*status_ == could_not_start) {
        unsupported("this machine refuses " + condensed(output));
    }
    injection_.reach_if(!report_lines("fired").empty());
    if (*status_ == 0 && !is_doomed_) {
        const std::size_t finished = report_lines("finished." + variables_["RMAGUARD_JOB"]).size();
        const int ranks = needs_of(*testing::UnitTest::GetInstance()->current_test_info()).rank_count();
        Goal::required(text("job ", variables_["RMAGUARD_JOB"],
                            " ended with status 0, but not every rank ran its program"))
            .reach_if(static_cast<int>(finished) >= ranks);
    }
    return {*status_, output};
}

void expect_success(const Outcome& outcome) {
    if (outcome.status != 0) {
        fail_job(outcome);
    } else {
        std::fputs((outcome.output + '\n').c_str(), stdout);
    }
}

void expect_success_or_clear_error(const Outcome& outcome) {
    if (outcome.status != 0 && (died_of_signal(outcome) || condensed(outcome.output).size() < 10)) {
        fail_job(outcome);
    }
}

void await_all_processes() {
    step("waiting for the job's processes to end");
    while (::wait(nullptr) > 0 || errno == EINTR) {
    }
}

std::string scratch_directory() { return getenv("TMPDIR"); }

std::string make_scratch_directory(const std::string& below) {
    std::string path = scratch_directory();
    std::istringstream parts(below);
    for (std::string part; std::getline(parts, part, '/');) {
        path += '/' + part;
        if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
            broken("cannot make " + path);
        }
    }
    return path;
}

std::vector<std::string> report_lines(const std::string& name) {
    std::vector<std::string> lines;
    std::ifstream file(reports_directory() + '/' + name);
    for (std::string line; std::getline(file, line);) {
        lines.push_back(line);
    }
    return lines;
}

}  // namespace harness
