#include "standalone.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "facts.hpp"
#include "journal.hpp"
#include "model.hpp"

namespace explore {
namespace {

using harness::braced, harness::mpi_name, harness::text;

class CWriter {
public:
    explicit CWriter(const Program& program) : program_(program) {}

    std::string write() {
        std::vector<std::optional<Model>> models(program_.windows.size());
        std::vector<OpenEpoch> open_epochs;
        for (const Step& step : program_.steps) {
            for (const OpenEpoch& epoch :
                 step.overlaps ? std::vector<OpenEpoch>() : std::exchange(open_epochs, {})) {
                number_ = epoch.step->window;
                end(epoch, *models[number_]);
            }
            number_ = step.window;
            if (step.action == Action::make) {
                make(models[number_].emplace(program_, number_));
            } else if (step.action == Action::epoch) {
                open_epochs.push_back(begin(step, *models[number_]));
            } else {
                line(for_members(
                    shape().flavor == Flavor::dynamic ? "MPI_Barrier(comm@); " + on_regions(false) : "",
                    "MPI_Win_free(&win@);",
                    shape().division == Division::world ? "" : " MPI_Comm_free(&comm@);"));
            }
        }
        return text(
            "#include <mpi.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n",
            has_threads_ ? "#include <pthread.h>\n" : "", program_.shake != 0 ? shaking : "",
            "\nstatic int rank, wrong;\n", types_, "\nstatic void attempt(int round) {\n", body_,
            "}\n\nint main(int argc, char** argv) {\n    ",
            has_threads_ ? "int level; MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);"
                         : "MPI_Init(&argc, &argv);",
            "\n    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "    for (int round = 0; round < ",
            program_.shake != 0             ? 200
            : has_contests_ || has_threads_ ? 2000
                                            : 20,
            " && !wrong; ++round) {\n        attempt(round);\n"
            "        MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);\n    }\n"
            "    if (!wrong && rank == 0) puts(\"OK\");\n    MPI_Finalize();\n    return wrong;\n}\n");
    }

private:
    static constexpr const char* shaking =
        "#include <fcntl.h>\n#include <unistd.h>\n\n/* It takes the right timing, so some calls are made "
        "late. */\n"
        "#define LATE if ((round >> rank) & 1) usleep(500)\n"
        "int unlink(const char* path) { usleep(3000); return unlinkat(AT_FDCWD, path, 0); }\n";

    const Window& shape() const { return program_.windows[number_]; }
    const char* late() const { return program_.shake != 0 ? "LATE; " : ""; }

    // @ stands for the window's number.
    template <typename... Pieces>
    std::string numbered(const Pieces&... pieces) const {
        std::string result;
        for (const char letter : text(pieces...)) {
            result += letter == '@' ? std::to_string(number_) : std::string(1, letter);
        }
        return result;
    }

    template <typename... Pieces>
    void line(const Pieces&... pieces) {
        body_ += numbered("    ", pieces..., '\n');
    }

    // Statements that only the ranks with a window may run.
    template <typename... Pieces>
    std::string for_members(const Pieces&... pieces) const {
        return shape().division < Division::head ? text(pieces...)
                                                 : text("if (comm@ != MPI_COMM_NULL) { ", pieces..., " }");
    }

    // What a second thread may use is declared outside the function.
    template <typename... Pieces>
    std::string variable(const Pieces&... pieces) {
        types_ += has_threads_ ? numbered("static ", pieces..., ";\n") : "";
        return has_threads_ ? "" : text(pieces..., "; ");
    }

    std::string array(const std::string& name, const Certain& values) {
        if (!has_threads_) {
            return text("T@ ", name, "[] = ", cells(values), "; ");
        }
        return variable("T@ ", name, '[', values.size(), ']') +
               text("memcpy(", name, ", (T@[])", cells(values), ", sizeof ", name, "); ");
    }

    // In bytes, and counted from the window's start.
    std::string size_up_to(int cell) const {
        const auto elements = [&](int rank) { return shape().lead + std::min(cell, shape().cells_of(rank)); };
        return text(elements(0) == elements(1) ? text(elements(0))
                                               : text("(rank % 2 ? ", elements(1), " : ", elements(0), ')'),
                    " * sizeof(T@)");
    }

    // Attaches or detaches those that are not empty.
    std::string on_regions(bool attaches) const {
        const std::string whole = size_up_to(shape().cells);
        const std::string first = shape().split != 0 ? size_up_to(shape().split) : whole;
        const auto call = [&](const std::string& start, const std::string& size) {
            return text(shape().fewer != 0 ? text("if (", size, " > 0) ") : "",
                        attaches ? text("MPI_Win_attach(win@, ", start, ", ", size)
                                 : text("MPI_Win_detach(win@, ", start),
                        "); ");
        };
        return call("start@", first) +
               (shape().split != 0 ? call("(char*)start@ + " + first, text(whole, " - ", first)) : "");
    }

    std::string rank_of(int world_rank) const {
        const std::vector<int> members = members_of(shape().division, program_.ranks, world_rank);
        return world_rank == null_target
                   ? "MPI_PROC_NULL"
                   : text(std::find(members.begin(), members.end(), world_rank) - members.begin());
    }

    std::string cells(const Certain& values) const {
        return braced(values, [&](const auto& value) {
            return literal(shape().element(), value.value_or(filler_of(shape())));
        });
    }

    std::string for_each_rank(const Model& model) const {
        std::vector<int> ranks = members_of(Division::world, program_.ranks, 0);
        return braced(ranks, [&](int rank) { return cells(model.memory_of(rank)); });
    }

    void make(const Model& model) {
        const bool is_struct = shape().element().has_second();
        types_ += numbered(
            "typedef ", shape().element().in_c, " T@;\n", "static int differ@(T@ one, T@ other) { return ",
            is_struct ? "one.first != other.first || one.second != other.second" : "one != other", "; }\n",
            "static void expect@(const char* what, const T@* found, const T@* wanted, int first, int end) {\n"
            "    for (int i = first; i < end && !wrong; ++i)\n        if (differ@(found[i], wanted[i])"
            ")\n            wrong = printf(\"WRONG: rank %d has %.20Lg in %s[%d], not %.20Lg\\n\", rank, "
            "(long double)found[i]",
            is_struct ? ".first" : "", ", what, i, (long double)wanted[i]", is_struct ? ".first" : "",
            ") > 0;\n}\n");
        const std::string last = text(program_.ranks - 1);
        const Names colors{"",
                           "0",
                           "0",
                           "rank / 2",
                           "rank % 2",
                           "rank",
                           text("rank < ", last, " ? 0 : MPI_UNDEFINED"),
                           "rank > 0 ? 0 : MPI_UNDEFINED",
                           text("rank > 0 && rank < ", last, " ? 0 : MPI_UNDEFINED")};
        const int division = static_cast<int>(shape().division);
        line("MPI_Comm comm@ = MPI_COMM_WORLD; ", variable("MPI_Win win@"), "int self@;",
             division == 0 ? ""
             : shape().division == Division::duplicate
                 ? " MPI_Comm_dup(MPI_COMM_WORLD, &comm@);"
                 : text(" MPI_Comm_split(MPI_COMM_WORLD, ", colors[division],
                        shape().division == Division::reversed ? ", -rank" : ", rank", ", &comm@);"),
             ' ', for_members("MPI_Comm_rank(comm@, &self@);"));
        create();
        line("static const T@ first@[][", shape().cells, "] = ", for_each_rank(model), "; T@* base@ = start@",
             shape().lead != 0 ? text(" + ", shape().lead) : "", ';');
        line(for_members(
            "MPI_Win_lock(MPI_LOCK_EXCLUSIVE, self@, 0, win@); memcpy(base@, first@[rank], sizeof first@[0]",
            shape().fewer != 0 ? text(" - rank % 2 * ", shape().fewer, " * sizeof(T@)") : "",
            "); MPI_Win_unlock(self@, win@);"));
        line("MPI_Barrier(MPI_COMM_WORLD);");
        peek();
        query_null();
    }

    void peek() {
        for (int rank = 0; shape().peeks && rank < program_.ranks; ++rank) {
            const std::vector<int> members = members_of(shape().division, program_.ranks, rank);
            if (const auto own = std::find(members.begin(), members.end(), rank); members.end() - own > 1) {
                line("if (rank == ", rank,
                     ") { MPI_Win_lock(MPI_LOCK_SHARED, self@ + 1, 0, win@); MPI_Win_sync(win@); ",
                     "expect@(\"the next rank's part\", base@ + ", shape().cells, ", first@[", own[1],
                     "], 0, 1); MPI_Win_unlock(self@ + 1, win@); }");
            }
        }
        if (shape().peeks) {
            line(for_members("MPI_Barrier(comm@);"));
        }
    }

    void query_null() {
        for (int rank = 0; shape().queries_null && rank < program_.ranks; ++rank) {
            const std::vector<int> members = members_of(shape().division, program_.ranks, rank);
            if (!members.empty()) {
                const int first = first_with_memory(shape(), members);
                line("if (rank == ", rank, ") { MPI_Aint size[2]; int unit; void* part[2]; ",
                     "MPI_Win_shared_query(win@, MPI_PROC_NULL, size, &unit, part); "
                     "MPI_Win_shared_query(win@, ",
                     std::max(first, 0), ", size + 1, &unit, part + 1);");
                line("  if (size[0] != size[1]", first < 0 ? "" : " || part[0] != part[1]",
                     ") wrong = puts(\"WRONG: MPI_PROC_NULL does not give the first part with memory\") >= "
                     "0; }");
            }
        }
    }

    void create() {
        const std::string info = shape().hinted ? "info@" : "MPI_INFO_NULL";
        if (shape().hinted) {
            std::string settings;
            for (const std::string& key : shape().hints()) {
                settings += text(" MPI_Info_set(info@, \"", key, "\", \"true\");");
            }
            line("MPI_Info info@; MPI_Info_create(&info@);", settings);
        }
        const auto unit_of = [&](int rank) { return shape().counts_bytes(rank) ? "1" : "sizeof(T@)"; };
        const std::string arguments = text(size_up_to(shape().cells), ", ",
                                           shape().mixed_units ? text("rank % 2 ? ", unit_of(1), " : ") : "",
                                           unit_of(0), ", ", info, ", comm@, ");
        if (shape().brings_memory()) {
            const int per_page = page / shape().element().extent;
            const int before = shape().split != 0 ? 2 * per_page - (shape().lead + shape().split) % per_page
                                                  : 16 + shape().skew;
            line("static _Alignas(", shape().split != 0 ? page : 16, ") T@ memory@[",
                 before + shape().lead + shape().cells + 16, "]; T@* start@ = memory@ + ", before, ';');
        }
        if (shape().flavor == Flavor::dynamic) {
            line(for_members("MPI_Win_create_dynamic(", info, ", comm@, &win@); ", on_regions(true)));
            line("MPI_Aint own@; ", variable("MPI_Aint at@[", program_.ranks, ']'),
                 "MPI_Get_address(start@, &own@); ",
                 for_members("MPI_Allgather(&own@, 1, MPI_AINT, at@, 1, MPI_AINT, comm@);"));
        } else if (shape().brings_memory()) {
            line(for_members("MPI_Win_create(start@, ", arguments, "&win@);"));
        } else {
            line("T@* start@ = NULL; ",
                 for_members("MPI_Win_allocate", shape().flavor == Flavor::shared ? "_shared(" : "(",
                             arguments, "&start@, &win@);"));
        }
    }

    // Gives its count and its handle, as arguments.
    std::string datatype(const Layout& layout) {
        if (layout.wrappings.empty()) {
            return text(layout.count, ", ", mpi_name(shape().element().name));
        }
        const std::string name = text("type", names_++);
        line(variable("MPI_Datatype ", name), in_c(shape().element(), layout.recipe(), name));
        return text(layout.count, ", ", name);
    }

    Certain spread(const Layout& layout, const Certain& values) const {
        const std::vector<int> places = layout.places();
        Certain buffer(places.empty() ? 1 : *std::max_element(places.begin(), places.end()) + 1,
                       filler_of(shape()));
        for (std::size_t element = 0; element < std::min(places.size(), values.size()); ++element) {
            buffer[places[element]] = values[element];
        }
        return buffer;
    }

    std::string checks_of(const std::string& what, const std::string& found, const std::string& wanted,
                          const Certain& values) const {
        std::string checks;
        for (auto first = values.begin(); first != values.end();) {
            const auto end = std::find(first, values.end(), std::nullopt);
            checks += first == end ? ""
                                   : text("expect@(\"", what, "\", ", found, ", ", wanted, ", ",
                                          first - values.begin(), ", ", end - values.begin(), "); ");
            first = end == values.end() ? end : end + 1;
        }
        return checks;
    }

    struct Prepared {
        int name;
        std::string call;
        std::string checks;  // for when it is complete
    };

    // Declares its buffers.
    Prepared prepare(const Operation& operation, const Certain& fetched) {
        const int name = names_++;
        Certain operands;
        for (std::size_t element = 0; element < operation.at_origin.places().size(); ++element) {
            operands.emplace_back(operand_of(shape(), operation, static_cast<int>(element)));
        }
        const Certain wanted = spread(operation.at_result, fetched);
        std::string declarations = array(text("in", name), spread(operation.at_origin, operands));
        if (operation.call == Call::compare_and_swap) {
            declarations += array(text("if", name), {comparand_of(program_, number_, operation)});
        }
        if (operation.fetches()) {
            declarations += array(text("out", name), Certain(wanted.size()));
            declarations += array(text("right", name), wanted);
        }
        line(declarations, operation.has_request() ? variable("MPI_Request request", name) : "");

        const std::string rank = rank_of(operation.target);
        const std::string place =
            operation.target == null_target
                ? text(rank, ", ", operation.displacement)
                : text(rank, ", ", shape().flavor == Flavor::dynamic ? text("at@[", rank, "] + ") : "",
                       shape().lead + operation.displacement,
                       shape().counts_bytes(operation.target) ? " * sizeof(T@)" : "");
        const std::string reduction =
            operation.is_atomic() ? ", " + mpi_name(reduction_names[static_cast<int>(operation.reduction)])
                                  : "";
        const std::string type = mpi_name(shape().element().name);
        std::string function = call_names[static_cast<int>(operation.call)];
        function = operation.has_request() ? 'R' + function
                                           : mpi_name(function.substr(0, 1)).substr(4) + function.substr(1);
        std::string arguments;
        if (operation.call == Call::compare_and_swap) {
            arguments = text("in", name, ", if", name, ", out", name, ", ", type, ", ", place);
        } else if (operation.call == Call::fetch_and_op) {
            arguments = text("in", name, ", out", name, ", ", type, ", ", place, reduction);
        } else {
            arguments = operation.call == Call::get
                            ? ""
                            : text("in", name, ", ", datatype(operation.at_origin), ", ");
            arguments +=
                operation.fetches() ? text("out", name, ", ", datatype(operation.at_result), ", ") : "";
            arguments += text(place, ", ", datatype(operation.at_target), reduction);
        }
        const Names endings{");",
                            text("); MPI_Win_flush(", rank, ", win@);"),
                            "); MPI_Win_flush_all(win@);",
                            text("); MPI_Win_flush_local(", rank, ", win@);"),
                            "); MPI_Win_flush_local_all(win@);",
                            text(", &request", name, "); MPI_Wait(&request", name, ", MPI_STATUS_IGNORE);"),
                            text(", &request", name, ");")};
        const bool spoils = !completes_at_close(operation) && operation.writes();
        return {
            name,
            text("MPI_", function, '(', arguments, ", win@", endings[static_cast<int>(operation.completion)],
                 spoils ? text(" memset(in", name, ", 0, sizeof in", name, ");") : ""),
            operation.fetches() ? checks_of("a result", text("out", name), text("right", name), wanted) : ""};
    }

    static bool completes_at_close(const Operation& operation) {
        return operation.completion == Completion::at_close ||
               operation.completion == Completion::late_request;
    }

    std::string group(const Step& step, int Operation::*mine, int Operation::*theirs) {
        std::string name = text("group", names_++);
        std::string choice;
        for (int rank = 0; rank < program_.ranks; ++rank) {
            std::set<int> members;
            for (const Operation& operation : step.operations) {
                if (operation.*mine == rank && operation.target != null_target) {
                    members.insert(operation.*theirs);
                }
            }
            choice += members.empty()
                          ? ""
                          : text(" if (rank == ", rank, ") MPI_Group_incl(all_", name, ", ", members.size(),
                                 ", (int[])", braced(members, [](int member) { return member; }), ", &", name,
                                 ");");
        }
        line("MPI_Group all_", name, ", ", name, " = MPI_GROUP_EMPTY; MPI_Comm_group(MPI_COMM_WORLD, &all_",
             name, ");", choice);
        return name;
    }

    // Gives the calls that close it.
    std::string open(const Step& step) {
        const Synchronization kind = step.synchronization;
        if (is_fence(kind)) {
            const Names assertions{"MPI_MODE_NOSUCCEED",
                                   "MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT | MPI_MODE_NOSTORE", "0"};
            line(late(), for_members("MPI_Win_fence(",
                                     kind == Synchronization::asserted_fence ? "MPI_MODE_NOPRECEDE" : "0",
                                     ", win@);"));
            return text("MPI_Win_fence(", assertions[static_cast<int>(kind)], ", win@);");
        }
        if (is_passive(kind)) {
            const bool locks_all = lock_of(kind, 1) == Lock::all;
            const char* who = has_single_locks(kind) ? "if (rank == 1) " : "";
            line(for_members(
                "MPI_Barrier(comm@);",
                locks_all
                    ? text(' ', who, "MPI_Win_lock_all(",
                           kind == Synchronization::nocheck_lock_all ? "MPI_MODE_NOCHECK" : "0", ", win@);")
                    : ""));
            return text(locks_all ? text(who, "MPI_Win_unlock_all(win@); ") : "",
                        "MPI_Barrier(comm@); MPI_Win_lock(MPI_LOCK_EXCLUSIVE, self@, 0, win@);");
        }
        const std::string origins = group(step, &Operation::target, &Operation::origin);
        const std::string targets = group(step, &Operation::origin, &Operation::target);
        const bool nocheck = kind == Synchronization::nocheck_post;
        const char* rest = nocheck ? ", MPI_MODE_NOCHECK, win@);" : ", 0, win@);";
        line(late(), for_members("MPI_Win_post(", origins, rest, nocheck ? " MPI_Barrier(comm@);" : "",
                                 " MPI_Win_start(", targets, rest));
        return kind == Synchronization::tested_post
                   ? "MPI_Win_complete(win@); for (int done = 0; !done;) MPI_Win_test(win@, &done);"
                   : "MPI_Win_complete(win@); MPI_Win_wait(win@);";
    }

    struct OpenEpoch {
        const Step* step;
        Expectation expectation;
        std::vector<Prepared> prepared{};
        std::string closing{};  // the calls of all its ranks
        std::string unlocks{};  // before those
        std::string later{};    // the checks after those
    };

    // Opens it, and makes the operations.
    OpenEpoch begin(const Step& step, Model& model) {
        const Synchronization kind = step.synchronization;
        OpenEpoch epoch{&step, model.advance(step)};
        for (std::size_t index = 0; index < step.operations.size(); ++index) {
            epoch.prepared.push_back(prepare(step.operations[index], epoch.expectation.fetched[index]));
        }
        epoch.closing = open(step);
        const std::vector<int> turns = turns_of(step);
        std::string locks;
        std::string by_thread[2];
        for (int index = 0; index < static_cast<int>(step.operations.size()); ++index) {
            const Operation& operation = step.operations[index];
            const Prepared& prepared = epoch.prepared[index];
            const std::string only = text("if (rank == ", operation.origin, ") ");
            const Lock lock = operation.target == null_target ? Lock::none : lock_of(kind, operation.origin);
            const std::string rank = rank_of(operation.target);
            const bool opens = lock > Lock::all && turns[index] == index;
            const bool closes =
                lock > Lock::all && std::count(turns.begin() + index, turns.end(), turns[index]) == 1;
            const std::string locking =
                opens
                    ? text("MPI_Win_lock(",
                           lock == Lock::exclusive ? "MPI_LOCK_EXCLUSIVE, " : "MPI_LOCK_SHARED, ", rank,
                           kind == Synchronization::nocheck_lock ? ", MPI_MODE_NOCHECK" : ", 0", ", win@); ")
                    : "";
            const std::string unlock = closes ? text("MPI_Win_unlock(", rank, ", win@); ") : "";
            const std::string checks =
                prepared.checks + (operation.completion == Completion::late_request
                                       ? text("MPI_Wait(&request", prepared.name, ", MPI_STATUS_IGNORE); ")
                                       : "");
            const bool keeps = keeps_locks(kind, operation.origin);
            const std::string call = text(prepared.call, ' ', completes_at_close(operation) ? "" : checks);
            if (step.has_second_thread()) {
                locks += opens ? only + locking : "";
                by_thread[operation.thread] += numbered("    ", only, "{ ", call, "}\n");
            } else {
                line(only, "{ ", late(), locking, call, keeps ? "" : unlock, '}');
            }
            epoch.unlocks += keeps && closes ? only + unlock : "";
            epoch.later +=
                completes_at_close(operation) && !checks.empty() ? text(' ', only, "{ ", checks, '}') : "";
        }
        if (step.has_second_thread()) {
            run_together(locks, by_thread[0], by_thread[1]);
        }
        return epoch;
    }

    void run_together(const std::string& before, const std::string& first, const std::string& second) {
        const int name = names_++;
        const std::string meet = text("for (++ready", name, "; ready", name, " % 2;) sched_yield();");
        types_ += text("static _Atomic int ready", name, ";\nstatic void* second", name,
                       "(void* unused) {\n    ", meet, '\n', second, "    return unused;\n}\n");
        line(before, "pthread_t thread", name, "; pthread_create(&thread", name, ", NULL, second", name,
             ", NULL); ", meet);
        body_ += first;
        line("pthread_join(thread", name, ", NULL);");
    }

    void end(const OpenEpoch& epoch, const Model& model) {
        line(epoch.unlocks, for_members(epoch.closing), epoch.later);
        check_window(model);
        if (is_passive(epoch.step->synchronization)) {
            line(for_members("MPI_Win_unlock(self@, win@);"));
        }
        const std::vector<Contest>& contests = epoch.expectation.contests;
        for (std::size_t index = 0; index < std::min(contests.size(), most_contests); ++index) {
            check_contest(contests[index], *epoch.step, epoch.prepared);
        }
    }

    void check_window(const Model& model) {
        const std::string name = text("last", names_++);
        line("static const T@ ", name, "[][", shape().cells, "] = ", for_each_rank(model), ';');
        std::string checks;
        bool are_alike = shape().fewer == 0;
        for (int rank = 0; rank < program_.ranks; ++rank) {
            const Certain values(model.memory_of(rank).begin(),
                                 model.memory_of(rank).begin() + shape().cells_of(rank));
            are_alike = are_alike && std::count(values.begin(), values.end(), std::nullopt) == 0;
            checks += text("if (rank == ", rank, ") { ",
                           checks_of("its window", "base@", name + "[rank]", values), "} ");
        }
        line(for_members(are_alike ? checks_of("its window", "base@", name + "[rank]", model.memory_of(0))
                                   : checks));
    }

    // The ranks pool what they fetched and what the cell holds, which must be a row of the table.
    void check_contest(const Contest& contest, const Step& step, const std::vector<Prepared>& prepared) {
        has_contests_ = true;
        const std::size_t last = contest.accesses.size();
        std::string shares =
            text("if (rank == ", contest.rank, ") seen[", last, "] = base@[", contest.cell, "];");
        for (std::size_t place = 0; place < last; ++place) {
            const auto [index, element] = contest.accesses[place];
            if (const Operation& operation = step.operations[index]; operation.fetches()) {
                shares += text(" if (rank == ", operation.origin, ") seen[", place, "] = out",
                               prepared[index].name, '[', operation.at_result.places()[element], "];");
            }
        }
        const auto row = [&](const std::vector<Value>& outcome) {
            return cells({outcome.begin(), outcome.end()});
        };
        line("{ T@ seen[", last + 1, "], legal[][", last + 1, "] = ", braced(contest.outcomes, row),
             "; memset(seen, 0, sizeof seen); ", shares);
        line(
            "  MPI_Allreduce(MPI_IN_PLACE, seen, sizeof seen, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD); int "
            "fitting = 0;");
        line("  for (int row = 0, i; row < ", contest.outcomes.size(), "; ++row, fitting += i > ", last,
             ") for (i = 0; i <= ", last, " && !differ@(seen[i], legal[row][i]);) ++i;");
        line("  if (!fitting && rank == 0) wrong = puts(\"WRONG: no order of the operations gives what cell ",
             contest.cell, " of rank ", contest.rank, " showed\") >= 0; }");
    }

    static constexpr std::size_t most_contests = 2;  // in one epoch, to keep it short
    const Program& program_;
    const bool has_threads_ = program_.has_threads();
    int number_ = 0;
    int names_ = 0;
    bool has_contests_ = false;
    std::string types_;
    std::string body_;
};

}  // namespace

std::string as_c(const Program& program) { return CWriter(program).write(); }

}  // namespace explore
