#include "transcript.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <thread>
#include <utility>

namespace harness {
namespace {

using Statements = std::map<int, std::deque<std::string>>;  // by rank
using Paragraphs = std::map<int, Statements>;

struct Transcript {
    std::string definitions;
    std::map<std::string, std::pair<std::string, std::string>> variables;  // a name's type and declarator
    std::map<std::string, Paragraphs> functions;
    std::string function = "attempt";
    int rank = 0;
    std::map<std::string, int> stems;  // how many of each this rank has used
};

Transcript* transcript = nullptr;

// A statement that another rank has yet to get to is left for later, so that they can share it.
std::string next_of(const Statements& statements) {
    for (const auto& own : statements) {
        const auto has_it_later = [&](const auto& other) {
            const std::string& next = own.second.front();
            return other.second.front() != next &&
                   std::count(other.second.begin(), other.second.end(), next) > 0;
        };
        if (std::none_of(statements.begin(), statements.end(), has_it_later)) {
            return own.second.front();
        }
    }
    return statements.begin()->second.front();
}

// One text for all ranks, in which each keeps its own order.
std::string merged(Statements statements, int ranks) {
    constexpr std::size_t width = 100;
    std::vector<std::pair<std::string, std::string>> lines;  // each with its condition
    while (!statements.empty()) {
        const std::string statement = next_of(statements);
        std::string condition;
        int takers = 0;
        for (auto own = statements.begin(); own != statements.end();) {
            if (own->second.front() == statement) {
                condition += text(takers++ == 0 ? "" : " || ", "rank == ", own->first);
                own->second.pop_front();
            }
            own = own->second.empty() ? statements.erase(own) : std::next(own);
        }
        if (takers < ranks && !lines.empty() && lines.back().first == condition &&
            lines.back().second.size() < width) {
            lines.back().second += ' ' + statement;
        } else {
            lines.emplace_back(takers < ranks ? condition : "", statement);
        }
    }
    std::string body;
    for (const auto& [condition, line] : lines) {
        body += text("    ", condition.empty() ? line : text("if (", condition, ") { ", line, " }"), '\n');
    }
    return body;
}

std::string body_of(const Paragraphs& paragraphs, int ranks) {
    std::string body;
    for (const auto& [number, statements] : paragraphs) {
        body += (body.empty() ? "" : "\n") + merged(statements, ranks);
    }
    return body;
}

constexpr const char* opening = R"(#define _GNU_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int rank, turn, wrong;
)";

constexpr const char* ending = R"(
int main(int argc, char** argv) {
    int size, level, late = 0;
    MPI_Init_thread(&argc, &argv, needed_level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != ranks) return printf("It needs %d ranks.\n", ranks), MPI_Abort(MPI_COMM_WORLD, 2);
    for (const double end = MPI_Wtime() + seconds; turn < rounds && !wrong && !late; ++turn) {
        attempt();
        int any[] = {wrong, MPI_Wtime() > end};
        MPI_Allreduce(MPI_IN_PLACE, any, 2, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        wrong = any[0], late = any[1];
    }
    if (!wrong && rank == 0) puts("OK");
    MPI_Finalize();
    return wrong != 0;
}
)";

}  // namespace

std::string transcript_of(int ranks, int rounds, bool has_threads, const std::function<void(int rank)>& run) {
    Transcript taken;
    for (transcript = &taken; taken.rank < ranks; ++taken.rank, taken.stems.clear()) {
        run(taken.rank);
    }
    transcript = nullptr;
    std::map<std::string, std::string> declarators;
    for (const auto& [name, variable] : taken.variables) {
        std::string& list = declarators[variable.first];
        list += (list.empty() ? "" : ", ") + variable.second;
    }
    std::string source =
        text(opening, "enum { ranks = ", ranks, ", rounds = ", rounds,
             ", seconds = 5, needed_level = ", has_threads ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_SINGLE",
             " };\n", taken.definitions);
    for (const auto& [type, list] : declarators) {
        source += text("static ", type, ' ', list, ";\n");
    }
    const Paragraphs main = std::move(taken.functions.extract(taken.function).mapped());
    for (const auto& [name, paragraphs] : taken.functions) {
        source += text("\nstatic void* ", name, "(void* unused) {\n", body_of(paragraphs, ranks),
                       "    return unused;\n}\n");
    }
    return text(source, "\nstatic void attempt(void) {\n", body_of(main, ranks), "}\n", ending);
}

bool is_transcribing() { return transcript != nullptr; }

void write_statement(const std::string& statement) {
    if (is_transcribing()) {
        transcript->functions[transcript->function][transcript->stems["paragraph"]][transcript->rank]
            .push_back(statement);
    }
}

void start_paragraph() {
    if (is_transcribing()) {
        ++transcript->stems["paragraph"];
    }
}

void write_call(const char* name, const std::vector<std::string>& arguments) {
    const std::string list = braced(arguments, [](const std::string& argument) { return argument; });
    write_statement(text(name, '(', list.substr(1, list.size() - 2), ");"));
}

void define(const std::string& definition) {
    if (is_transcribing() && transcript->definitions.find(definition) == std::string::npos) {
        transcript->definitions += definition;
    }
}

// The ranks share a name where they agree on its declaration.
std::string declare(const std::string& type, const std::string& stem, const std::string& dimension) {
    while (is_transcribing()) {
        const std::string numbered = text(stem, transcript->stems[stem]++);
        std::string name = numbered.substr(stem[0] == '*' ? 1 : 0);
        const std::pair variable(type, numbered + dimension);
        if (transcript->variables.emplace(name, variable).first->second == variable) {
            return name;
        }
    }
    return "";
}

namespace {

// Gives the name of a new function for a thread, which has the statements that `body` writes.
std::string write_function(const std::function<void()>& body) {
    const std::string name = text("second_thread", transcript->stems["second_thread"]++);
    const std::string outer = std::exchange(transcript->function, name);
    body();
    return std::exchange(transcript->function, outer);
}

}  // namespace

void in_two_threads(const std::function<void(int thread)>& work) {
    if (is_transcribing()) {
        define(
            "#include <pthread.h>\nstatic _Atomic int ready;\n"
            "static void meet(void) { for (const int both = (++ready + 1) / 2 * 2; ready < both;) "
            "sched_yield(); }\n");
        const auto part_of = [&](int thread) { write_statement("meet();"), work(thread); };
        const std::string thread = declare("pthread_t", "thread");
        write_call("pthread_create", {'&' + thread, "NULL", write_function([&] { part_of(1); }), "NULL"});
        part_of(0);
        return write_call("pthread_join", {thread, "NULL"});
    }
    std::atomic<int> ready{0};
    const auto part_of = [&](int thread) {
        for (++ready; ready < 2;) {
            sched_yield();
        }
        work(thread);
    };
    std::thread second(part_of, 1);
    part_of(0);
    second.join();
}

}  // namespace harness
