// Under a launcher it follows RMAGUARD_EXPLORE, and reports as one case does:
//
//   search SEED FIRST SECONDS RULES KIND END   runs the programs from number FIRST up to END, until one fails
//                                              or the time is up
//   shrink FILE TIMES   while a simpler program fails too, in so many runs, saves it as FILE
//   replay FILE TIMES
//   watch FILE TIMES    the same, with patience for a busy rank
//
// Before each try of a program, FILE.tried holds it, so that the runner can go on after a crash. Without a
// launcher, and without MPI:
//
//   --generate SEED FIRST COUNT RANKS RULES [KIND]   prints programs that have passed the checker
//   --features FILE, --part FILE, --c FILE           check a saved one, and print its features, those of its
//                                                    richest part, or its C program
//
// KIND is a list that may have "files", "threads", and for programs on windows "busy".
#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "fields.hpp"
#include "shaking.hpp"
#include "subjects.hpp"

namespace explore {
namespace {

using harness::record;

std::string content_of(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path).rdbuf();
    return content.str();
}

bool generates(const Names& words) { return words.at(0) == "search" || words.at(0) == "--generate"; }

bool is_of_kind(const Names& words, const std::string& word) {
    const std::size_t place = words.at(0) == "search" ? 5 : 6;
    return place < words.size() && words[place].find(word) != std::string::npos;
}

Extras extras_in(const Names& words) { return {is_of_kind(words, "threads"), is_of_kind(words, "busy")}; }

template <typename Program>
const Program& checked(const Program& program) {
    if (const std::string rule = violation_in(program); !rule.empty()) {
        throw std::invalid_argument("the program is not valid: " + rule);
    }
    return program;
}

template <typename Kind>
auto load(const std::string& path) {
    return checked(Kind::parse(content_of(path)));
}

bool on_any_rank(bool condition) {
    int holds = condition ? 1 : 0;
    CHECKED(MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD));
    return holds != 0;
}

// The launch may be ended at any moment, for another rank's crash.
template <typename Program>
void save(const Program& program, const std::string& path) {
    if (harness::world_rank() == 0) {
        std::ofstream(path + ".part") << as_text(program);
        std::rename((path + ".part").c_str(), path.c_str());
    }
    CHECKED(MPI_Barrier(MPI_COMM_WORLD));
}

template <typename Kind>
bool fails(const typename Kind::Program& program, int times, bool reports, bool is_patient = false) {
    for (int time = 0; time < times; ++time) {
        const Telling telling = !reports    ? Telling::nothing
                                : time == 0 ? Telling::failures_and_notes
                                            : Telling::failures;
        if (on_any_rank(
                Kind::fails(program, {static_cast<std::uint64_t>(time), true, is_patient}, telling))) {
            return true;
        }
    }
    return false;
}

template <typename Kind>
void search(const Names& orders) {
    const std::uint64_t seed = std::stoull(orders.at(1));
    const Avoidance avoidance(content_of(orders.at(4)));
    const double start = MPI_Wtime();
    std::uint64_t number = std::stoull(orders.at(2));
    std::size_t operations = 0;
    const auto is_late = [&] { return on_any_rank(MPI_Wtime() - start >= std::stod(orders.at(3))); };
    for (const std::uint64_t end = std::stoull(orders.at(6)); number < end && (number % 8 != 0 || !is_late());
         ++number) {
        record("fact", harness::text("program\t", number));
        const auto program =
            Kind::generate(seed, number, harness::world_size(), avoidance, extras_in(orders));
        if (Kind::fails(program, {number, false}, Telling::failures)) {
            harness::abandon_launch();
        }
        CHECKED(MPI_Barrier(MPI_COMM_WORLD));
        operations += Kind::operations_in(program);
    }
    record("fact", harness::text("done\t", operations, ' ', MPI_Wtime() - start));
    record("patience", "0");
    const Shaking shaking(number + 1);
    harness::finish_mpi();
}

template <typename Kind>
void shrink(const std::string& path, int times) {
    auto smallest = load<Kind>(path);
    for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
        for (const auto& candidate : simplifications_of(smallest)) {
            harness::step("checking a simpler program");
            if (!violation_in(candidate).empty()) {
                continue;
            }
            save(candidate, path + ".tried");
            if (fails<Kind>(candidate, times, false)) {
                save(smallest = candidate, path);
                has_shrunk = true;
                break;
            }
        }
    }
    record("fact", "done\t");
}

template <typename Kind>
void run_launched(const Names& orders) {
    harness::open_journal(false);
    record("begin", "explore/Explorer.Runs");
    const bool has_threads =
        generates(orders) ? extras_in(orders).threads : Kind::has_threads(load<Kind>(orders.at(1)));
    harness::start_mpi(has_threads);
    int level = 0;
    CHECKED(MPI_Query_thread(&level));
    if (has_threads && level != MPI_THREAD_MULTIPLE) {
        harness::broken("this MPI does not provide MPI_THREAD_MULTIPLE");
    }
    CHECKED(MPI_Barrier(MPI_COMM_WORLD));
    record("patience", "1");  // No step here takes more than milliseconds, and shrinking meets many hangs.
    if (orders.at(0) == "search") {
        search<Kind>(orders);
    } else if (orders.at(0) == "shrink") {
        shrink<Kind>(orders.at(1), std::stoi(orders.at(2)));
    } else if (!fails<Kind>(load<Kind>(orders.at(1)), std::stoi(orders.at(2)), true,
                            orders.at(0) == "watch")) {
        record("patience", "0");
        harness::finish_mpi();
    }
    if (harness::mpi_is_running()) {
        harness::abandon_launch();  // After a failure, MPI_Finalize would only add noise.
    }
    record("end", "explore/Explorer.Runs");
    record("exit");
}

template <typename Kind>
void run_alone(const Names& words) {
    if (words.at(0) == "--generate") {
        const Avoidance avoidance(content_of(words.at(5)));
        for (std::uint64_t count = 0; count < std::stoull(words.at(3)); ++count) {
            std::cout << as_text(
                checked(Kind::generate(std::stoull(words.at(1)), std::stoull(words.at(2)) + count,
                                       std::stoi(words.at(4)), avoidance, extras_in(words))));
        }
    } else if (words.at(0) == "--c") {
        std::cout << as_c(load<Kind>(words.at(1)));
    } else if (words.at(0) == "--part") {
        for (const std::string& feature : Kind::features_of_one_part(load<Kind>(words.at(1)))) {
            std::cout << feature << ' ';
        }
    } else {
        const auto program = load<Kind>(words.at(1));
        std::cout << program.ranks;
        for (const std::string& feature : features_of(program)) {
            std::cout << ' ' << feature;
        }
    }
}

bool is_on_files(const Names& words) {
    return generates(words) ? is_of_kind(words, "files")
                            : heading_of(content_of(words.at(1))) == harness::files::heading;
}

}  // namespace
}  // namespace explore

int main(int argc, char** argv) {
    using namespace explore;
    Names words(argv + 1, argv + argc);
    try {
        if (const char* orders = std::getenv("RMAGUARD_EXPLORE"); orders != nullptr && words.empty()) {
            std::istringstream lines(orders);
            for (std::string word; std::getline(lines, word);) {
                words.push_back(word);
            }
            (is_on_files(words) ? run_launched<OnFiles> : run_launched<OnWindows>)(words);
        } else {
            (is_on_files(words) ? run_alone<OnFiles> : run_alone<OnWindows>)(words);
        }
    } catch (const std::exception& problem) {
        std::cout << "refused: " << problem.what() << '\n';
        return 2;
    }
    return 0;
}
