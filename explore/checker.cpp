// The rules are those of MPI 4.1, chapter 12. The interpreter itself supplies the synchronization between
// epochs, the groups of post and start, and a buffer of its own for each operation.
#include "checker.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

namespace explore {
namespace {

void check_window(const Window& window, int ranks) {
    demand(!members_of(window.division, ranks, 0).empty() || !members_of(window.division, ranks, 1).empty(),
           "a communicator needs a rank");
    demand(0 < window.cells && window.cells <= most_cells, "a window has 1 to 262144 cells");
    demand(0 <= window.skew && window.skew <= (window.brings_memory() ? 64 : 0),
           "only the program's own memory can be skewed");
    demand(!window.wide || is_integral(window.element()), "only integers can be wide");
    demand(0 <= window.lead && window.lead <= longest_lead / window.element().extent,
           "a lead has at most 32 MiB");
    demand(0 <= window.fewer && window.fewer <= window.cells, "a part cannot lack more cells than it has");
    demand(!window.peeks ||
               (window.flavor == Flavor::shared && !window.hinted && window.lead == 0 && window.fewer == 0),
           "only the cells of an even shared window without hints or lead follow each other");
    demand(0 <= window.split && window.split < (window.flavor == Flavor::dynamic ? window.cells : 1),
           "only a dynamic window is split, and between its cells");
    demand(window.split == 0 || window.skew == 0, "a split window is placed by its split, and has no skew");
    demand(!window.queries_null || window.flavor == Flavor::shared, "only a shared window is queried");
}

std::size_t size_of(const Layout& layout) {
    demand(layout.count >= 0, "a count may not be negative");
    for (const auto& [constructor, a, b, c] : layout.wrappings) {
        const bool is_subarray =
            constructor == Constructor::subarray || constructor == Constructor::transposed;
        const bool has_no_blocks = is_subarray || constructor == Constructor::contiguous ||
                                   constructor == Constructor::displaced ||
                                   constructor == Constructor::resized || constructor == Constructor::dup ||
                                   constructor == Constructor::darray;
        demand((has_no_blocks || b > 0) && (!is_subarray || (0 <= b && b < c)), "a block may not be empty");
        demand(constructor != Constructor::darray || b == 0 || b == 1, "a distributed array has two parts");
    }
    std::vector<int> places = layout.places();
    std::sort(places.begin(), places.end());
    demand(std::adjacent_find(places.begin(), places.end()) == places.end(),
           "a datatype's entries may not overlap");
    demand(places.empty() || places.front() >= 0, "a datatype has a negative displacement");
    demand(places.empty() || places.back() < most_cells, "a datatype is too large");
    return places.size();
}

void check_operation(const Program& program, const Step& epoch, std::size_t index) {
    const Operation& operation = epoch.operations[index];
    const Window& window = program.windows[epoch.window];
    const ElementType& type = window.element();
    demand(0 <= operation.origin && operation.origin < program.ranks, "the origin must be a rank");
    const std::vector<int> members = members_of(window.division, program.ranks, operation.origin);
    demand(!members.empty(), "the origin must be in the window's group");
    demand(operation.thread == 0 ||
               (operation.thread == 1 && window.threads && admits_threads(epoch.synchronization)),
           "a second thread needs a window with threads, and locks that last the whole epoch");
    if (operation.target == null_target) {
        demand(is_open_for(epoch, operation.origin, index) && !operation.names_its_target_in_a_flush(),
               "MPI_PROC_NULL cannot be locked or flushed");
    } else {
        demand(std::count(members.begin(), members.end(), operation.target) == 1,
               "the target must be in the window's group");
    }
    demand(operation.seed >= 0 && operation.expected >= 0, "a seed may not be negative");

    const std::size_t elements = size_of(operation.at_target);
    demand(size_of(operation.at_origin) == elements || !operation.writes(), "the type signatures must match");
    demand(size_of(operation.at_result) == elements || !operation.fetches(),
           "the type signatures must match");
    const int cells = window.cells_of(operation.target);
    demand(0 <= operation.displacement && operation.displacement < cells,
           "the target buffer must be in the window");
    for (const int place : operation.at_target.places()) {
        demand(operation.displacement + place < cells, "the target buffer must be in the window");
    }
    for (const Layout* layout : {&operation.at_origin, &operation.at_target, &operation.at_result}) {
        demand(!operation.is_single() || (layout->count == 1 && layout->wrappings.empty()),
               "this call takes one predefined element");
    }

    const bool reduces = operation.is_atomic() && operation.call != Call::compare_and_swap;
    demand(reduces ? can_reduce(type, operation.reduction) : operation.reduction == Reduction::replace,
           "the reduction must be defined for the call and the type");
    demand(operation.reduction != Reduction::no_op || operation.fetches(),
           "MPI_NO_OP needs a call that fetches");
    demand(operation.call != Call::compare_and_swap || can_swap(type), "this type cannot be swapped");
    const bool is_arithmetic =
        operation.reduction == Reduction::sum || operation.reduction == Reduction::prod;
    demand(!(is_arithmetic && window.wide && type.is_signed), "a signed integer may not overflow");

    demand(operation.completion == Completion::at_close || is_passive(epoch.synchronization),
           "flushes and requests need a passive target");
    demand(!operation.has_request() || !operation.is_single(), "this call has no form with a request");
}

// Under the default hint, same_op_no_op. A swap counts as an operation of its own.
bool may_overlap(const Operation& first, const Operation& second) {
    if (!first.is_atomic() || !second.is_atomic()) {
        return first.call == Call::get && second.call == Call::get;
    }
    const bool swap_alike = (first.call == Call::compare_and_swap) == (second.call == Call::compare_and_swap);
    return !first.writes() || !second.writes() || (swap_alike && first.reduction == second.reduction);
}

bool is_flushed_before(const std::vector<Operation>& operations, std::size_t first, std::size_t second) {
    const Operation& earlier = operations[first];
    return earlier.actor() == operations[second].actor() &&
           std::any_of(&operations[first], &operations[second], [&](const Operation& between) {
               return between.actor() == earlier.actor() && between.target == earlier.target &&
                      (between.completion == Completion::flush ||
                       between.completion == Completion::flush_all);
           });
}

using RankAndCell = std::pair<int, int>;

// `users` are the operations on one cell. Gives whether it may end with one of several values.
bool check_cell(const Step& epoch, const std::vector<int>& turns, const std::vector<std::size_t>& users) {
    const std::vector<Operation>& operations = epoch.operations;
    bool is_shared = false;
    bool is_written = false;
    for (auto later = users.begin(); later != users.end(); ++later) {
        for (auto earlier = users.begin(); earlier != later; ++earlier) {
            demand(may_overlap(operations[*earlier], operations[*later]) ||
                       is_flushed_before(operations, *earlier, *later) ||
                       (excludes(epoch.synchronization) && turns[*earlier] != turns[*later]),
                   "two operations of one epoch conflict");
        }
        is_shared = is_shared || operations[*later].actor() != operations[users[0]].actor();
        is_written = is_written || operations[*later].writes();
    }
    demand(!(is_shared && is_written) || users.size() <= 6, "at most 6 operations may contend for a cell");
    return is_shared && is_written;
}

void check_epoch(const Program& program, const Step& epoch, std::set<RankAndCell>& undetermined) {
    std::vector<std::pair<RankAndCell, std::size_t>> accesses;
    for (std::size_t index = 0; index < epoch.operations.size(); ++index) {
        const Operation& operation = epoch.operations[index];
        check_operation(program, epoch, index);
        for (const int place :
             operation.target == null_target ? std::vector<int>() : operation.at_target.places()) {
            accesses.push_back({{operation.target, operation.displacement + place}, index});
        }
    }
    std::stable_sort(accesses.begin(), accesses.end());
    const std::vector<int> turns = turns_of(epoch);
    std::vector<std::size_t> users;
    for (auto access = accesses.begin(); access != accesses.end(); users.clear()) {
        const RankAndCell cell = access->first;
        for (; access != accesses.end() && access->first == cell; ++access) {
            users.push_back(access->second);
        }
        demand(undetermined.count(cell) == 0, "a cell for which ranks have contended may not be used again");
        if (check_cell(epoch, turns, users)) {
            undetermined.insert(cell);
        }
    }
}

// A rank that held an exclusive lock while it waited on the other window could deadlock.
void check_company(const Step& step, const Step* before) {
    demand(!step.overlaps ||
               (step.action == Action::epoch && before != nullptr && before->action == Action::epoch &&
                before->window != step.window && !before->overlaps && !before->busy),
           "an epoch overlaps only with a plain one on another window, straight before it");
    demand(!step.overlaps || (!excludes(step.synchronization) && !excludes(before->synchronization)),
           "epochs that overlap take no exclusive locks");
    demand(!step.busy || (step.action == Action::epoch && !step.overlaps && !step.has_second_thread() &&
                          !excludes(step.synchronization)),
           "an epoch with a busy rank has no overlap, second thread or exclusive lock");
}

void check_program(const Program& program) {
    demand(0 < program.ranks && program.ranks <= most_ranks, "a program has 1 to 16 ranks");
    demand(program.steps.size() <= 200, "a program has at most 200 steps");
    std::map<int, std::set<RankAndCell>> live;
    std::size_t operations = 0;
    for (const Step& step : program.steps) {
        check_company(step, &step == program.steps.data() ? nullptr : &step - 1);
        if (step.action == Action::make) {
            check_window(program.windows[step.window], program.ranks);
            live[step.window] = {};
        }
        demand(live.count(step.window) != 0, "a window is used before it is made, or after it is freed");
        demand((operations += step.operations.size()) <= most_operations,
               "a program has at most 40 operations");
        check_epoch(program, step, live[step.window]);
        if (step.action == Action::free) {
            live.erase(step.window);
        }
    }
    demand(live.empty(), "every window must be freed");
}

}  // namespace

std::string violation_in(const Program& program) {
    try {
        check_program(program);
        return "";
    } catch (const std::invalid_argument& broken) {
        return broken.what();
    }
}

}  // namespace explore
