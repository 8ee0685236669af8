#include "interpreter.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "contests.hpp"
#include "handles.hpp"
#include "outcomes.hpp"
#include "shaking.hpp"

namespace explore {
namespace {

using harness::text;

int span_of(const std::vector<int>& places) {
    return places.empty() ? 1 : *std::max_element(places.begin(), places.end()) + 1;
}

// One operation of this rank, with its buffers.
struct Transfer {
    Transfer(const Window& window, const Operation& what, int number)
        : operation(what),
          index(number),
          sources(what.at_origin.places()),
          destinations(what.at_result.places()),
          origin(window, span_of(sources)),
          result(window, span_of(destinations)),
          comparand(window, 1) {}

    const Operation& operation;
    int index;
    std::vector<int> sources;
    std::vector<int> destinations;
    Buffer origin;
    Buffer result;
    Buffer comparand;
    MPI_Request request = MPI_REQUEST_NULL;
    bool is_complete = false;
    std::vector<Value> fetched;
};

enum class Place { window, result };

// What the epochs of one run of a program share.
struct Run {
    const Program& program;
    Shaking shaking;
    BusyRank busy_rank;
    Complaint complaint{};
};

class EpochRun {
public:
    EpochRun(Run& run, const Step& step, const LiveWindow& window, Model& model)
        : program_(run.program),
          step_(step),
          shape_(program_.windows[step.window]),
          window_(window),
          model_(model),
          expectation_(model.advance(step)),
          shaking_(run.shaking),
          busy_rank_(run.busy_rank),
          complaint_(run.complaint) {}

    // Opens it, and makes the operations.
    void begin() {
        for (int index = 0; index < static_cast<int>(step_.operations.size()); ++index) {
            if (step_.operations[index].origin == rank_) {
                transfers_.emplace_back(shape_, step_.operations[index], index);
            }
        }
        if (window_.is_member()) {
            open();
        }
        busy_rank_.begin(step_);
        if (step_.has_second_thread()) {
            issue_in_threads();
            return;
        }
        for (Transfer& transfer : transfers_) {
            shaking_.pause();
            busy_rank_.reach(transfer.index);
            lock(transfer.operation.target);
            issue(transfer);
        }
    }

    void end() {
        // No rank can close an active epoch alone.
        busy_rank_.reach(is_passive(kind_) ? static_cast<int>(step_.operations.size()) : BusyRank::through);
        if (window_.is_member()) {
            close();
        }
        busy_rank_.reach(BusyRank::through);
        for (Transfer& transfer : transfers_) {
            take_result(transfer);
            if (transfer.operation.completion == Completion::late_request) {
                CHECKED(MPI_Wait(&transfer.request, MPI_STATUS_IGNORE));
            }
        }
        // After an active epoch the target looks at once: no barrier may hide a wait that ended too early.
        const bool locks_itself = is_passive(kind_) && window_.is_member();
        if (locks_itself) {
            CHECKED(MPI_Barrier(window_.communicator()));
            CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window_.rank_of(rank_), 0, window_));
        }
        std::vector<Value> seen = look_at_window();
        if (locks_itself) {
            CHECKED(MPI_Win_unlock(window_.rank_of(rank_), window_));
        }
        judge_contests(seen);
    }

private:
    void expect(Value found, Value wanted, Place place, int cell) {
        const bool is_result = place == Place::result;
        if (found == wanted) {
            return;
        }
        if (const std::lock_guard alone(complaining_); complaint_.empty()) {
            complaint_ = {text("rank ", rank_, " has ", literal(shape_.element(), found), " in cell ", cell,
                               " of ", is_result ? "a result buffer" : "its window", ", in place of ",
                               literal(shape_.element(), wanted)),
                          is_result ? "result" : "window"};
        }
    }

    MPI_Group group_of(int Operation::*mine, int Operation::*theirs) const {
        std::set<int> members;
        for (const Operation& operation : step_.operations) {
            if (operation.*mine == rank_ && operation.target != null_target) {
                members.insert(operation.*theirs);
            }
        }
        const std::vector<int> ranks(members.begin(), members.end());
        MPI_Group world = MPI_GROUP_NULL;
        MPI_Group group = MPI_GROUP_EMPTY;
        if (!ranks.empty()) {
            CHECKED(MPI_Comm_group(MPI_COMM_WORLD, &world));
            CHECKED(MPI_Group_incl(world, static_cast<int>(ranks.size()), ranks.data(), &group));
            CHECKED(MPI_Group_free(&world));
        }
        return group;
    }

    void post_and_start() {
        MPI_Group origins = group_of(&Operation::target, &Operation::origin);
        MPI_Group targets = group_of(&Operation::origin, &Operation::target);
        const int assertion = kind_ == Synchronization::nocheck_post ? MPI_MODE_NOCHECK : 0;
        CHECKED(MPI_Win_post(origins, assertion, window_));
        if (assertion != 0) {
            CHECKED(MPI_Barrier(window_.communicator()));
        }
        shaking_.pause();
        CHECKED(MPI_Win_start(targets, assertion, window_));
        for (MPI_Group* group : {&origins, &targets}) {
            if (*group != MPI_GROUP_EMPTY) {
                CHECKED(MPI_Group_free(group));
            }
        }
    }

    void open() {
        shaking_.pause();
        if (is_fence(kind_)) {
            CHECKED(
                MPI_Win_fence(kind_ == Synchronization::asserted_fence ? MPI_MODE_NOPRECEDE : 0, window_));
        } else if (!is_passive(kind_)) {
            post_and_start();
        } else {
            CHECKED(MPI_Barrier(window_.communicator()));
            if (lock_ == Lock::all) {
                CHECKED(MPI_Win_lock_all(kind_ == Synchronization::nocheck_lock_all ? MPI_MODE_NOCHECK : 0,
                                         window_));
            }
        }
    }

    // Where some are exclusive, a rank holds one at a time or all at once, so they cannot deadlock.
    void lock(int world_rank) {
        const int target = window_.rank_of(world_rank);
        if (lock_ <= Lock::all || world_rank == null_target || locked_.count(target) != 0) {
            return;
        }
        if (!keeps_locks(kind_, rank_)) {
            unlock();
        }
        locked_.insert(target);
        CHECKED(MPI_Win_lock(lock_ == Lock::exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target,
                             kind_ == Synchronization::nocheck_lock ? MPI_MODE_NOCHECK : 0, window_));
    }

    void unlock() {
        for (const int target : std::exchange(locked_, {})) {
            CHECKED(MPI_Win_unlock(target, window_));
        }
    }

    void close() {
        shaking_.pause();
        if (is_fence(kind_)) {
            const int assertions[] = {MPI_MODE_NOSUCCEED,
                                      MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT | MPI_MODE_NOSTORE, 0};
            CHECKED(MPI_Win_fence(assertions[static_cast<int>(kind_)], window_));
        } else if (lock_ > Lock::all) {
            unlock();
        } else if (lock_ == Lock::all) {
            CHECKED(MPI_Win_unlock_all(window_));
        } else if (CHECKED(MPI_Win_complete(window_)); kind_ != Synchronization::tested_post) {
            CHECKED(MPI_Win_wait(window_));
        } else {
            const harness::Polling polling;
            for (int done = 0; done == 0; sched_yield()) {
                CHECKED(MPI_Win_test(window_, &done));
            }
        }
    }

    void call(Transfer& transfer, MPI_Request* request) const {
        const Operation& operation = transfer.operation;
        const harness::Datatype origin(shape_.element(), operation.at_origin.recipe());
        const harness::Datatype target(shape_.element(), operation.at_target.recipe());
        const harness::Datatype result(shape_.element(), operation.at_result.recipe());
        const int rank = window_.rank_of(operation.target);
        const MPI_Aint place = window_.displacement_of(operation.target, operation.displacement);
        MPI_Op reduction = handle_of(operation.reduction);
#define ORIGIN transfer.origin.at(0), operation.at_origin.count, origin
#define RESULT transfer.result.at(0), operation.at_result.count, result
#define TARGET rank, place, operation.at_target.count, target
#define EITHER(plain, requesting, ...)                        \
    request == nullptr ? CHECKED(plain(__VA_ARGS__, window_)) \
                       : CHECKED(requesting(__VA_ARGS__, window_, request))
        switch (operation.call) {
            case Call::put:
                return EITHER(MPI_Put, MPI_Rput, ORIGIN, TARGET);
            case Call::get:
                return EITHER(MPI_Get, MPI_Rget, RESULT, TARGET);
            case Call::accumulate:
                return EITHER(MPI_Accumulate, MPI_Raccumulate, ORIGIN, TARGET, reduction);
            case Call::get_accumulate:
                return EITHER(MPI_Get_accumulate, MPI_Rget_accumulate, ORIGIN, RESULT, TARGET, reduction);
            case Call::fetch_and_op:
                return CHECKED(MPI_Fetch_and_op(transfer.origin.at(0), transfer.result.at(0), target, rank,
                                                place, reduction, window_));
            default:
                return CHECKED(MPI_Compare_and_swap(transfer.origin.at(0), transfer.comparand.at(0),
                                                    transfer.result.at(0), target, rank, place, window_));
        }
    }

    void issue(Transfer& transfer) {
        const Operation& operation = transfer.operation;
        for (int element = 0; element < static_cast<int>(transfer.sources.size()); ++element) {
            transfer.origin.store(transfer.sources[element], operand_of(shape_, operation, element));
        }
        transfer.comparand.store(0, comparand_of(program_, step_.window, operation));
        // A mend may send pairs one by one, each with a round trip, as osc/rdma does with a type's pieces.
        const bool is_slow = transfer.sources.size() + transfer.destinations.size() > 256 &&
                             operation.is_atomic() &&
                             (harness::is_spread() || can_reduce(shape_.element(), Reduction::maxloc));
        if (is_slow) {
            harness::record("patience", "60");
        }
        call(transfer, operation.has_request() ? &transfer.request : nullptr);
        if (is_slow) {
            harness::record("patience", "1");
        }
        switch (operation.completion) {
            case Completion::at_close:
            case Completion::late_request:
                return;
            case Completion::flush:
                CHECKED(MPI_Win_flush(window_.rank_of(operation.target), window_));
                break;
            case Completion::flush_all:
                CHECKED(MPI_Win_flush_all(window_));
                break;
            case Completion::flush_local:
                CHECKED(MPI_Win_flush_local(window_.rank_of(operation.target), window_));
                break;
            case Completion::flush_local_all:
                CHECKED(MPI_Win_flush_local_all(window_));
                break;
            default:
                CHECKED(MPI_Wait(&transfer.request, MPI_STATUS_IGNORE));
        }
        take_result(transfer);
    }

    void issue_in_threads() {
        for (const Transfer& transfer : transfers_) {
            lock(transfer.operation.target);
        }
        std::atomic<int> ready{0};
        const auto work = [&](int thread) {
            for (++ready; ready < 2;) {
                sched_yield();
            }
            for (Transfer& transfer : transfers_) {
                if (transfer.operation.thread == thread) {
                    issue(transfer);
                }
            }
        };
        std::thread second(work, 1);
        work(0);
        second.join();
    }

    // At the first moment that the standard allows. The operands are spoilt then too.
    void take_result(Transfer& transfer) {
        if (std::exchange(transfer.is_complete, true)) {
            return;
        }
        const Value filler = filler_of(shape_);
        for (const int place : transfer.sources) {
            transfer.origin.store(place, filler);
        }
        for (std::size_t element = 0; transfer.operation.fetches() && element < transfer.destinations.size();
             ++element) {
            const int place = transfer.destinations[element];
            transfer.fetched.push_back(transfer.result.load(place));
            expect(transfer.fetched.back(),
                   expectation_.fetched[transfer.index][element].value_or(transfer.fetched.back()),
                   Place::result, place);
            transfer.result.store(place, filler);
        }
        for (int cell = -Buffer::guards; cell < transfer.result.cells() + Buffer::guards; ++cell) {
            expect(transfer.result.load(cell), filler, Place::result, cell);
        }
    }

    // Gives this rank's share of the contests' outcomes, and zeros for the others' shares.
    std::vector<Value> look_at_window() {
        const Value filler = filler_of(shape_);
        for (int cell = -window_.guards(); window_.is_member() && cell < window_.cells() + window_.guards();
             ++cell) {
            const Value found = window_.load(cell);
            const bool is_inside = 0 <= cell && cell < window_.cells();
            expect(found, is_inside ? model_.memory_of(rank_)[cell].value_or(found) : filler, Place::window,
                   cell);
        }
        std::vector<Value> seen;
        for (const Contest& contest : expectation_.contests) {
            for (const auto& access : contest.accesses) {
                const auto own =
                    std::find_if(transfers_.begin(), transfers_.end(),
                                 [&](const Transfer& transfer) { return transfer.index == access.first; });
                seen.push_back(own != transfers_.end() && own->operation.fetches()
                                   ? own->fetched[access.second]
                                   : Value{});
            }
            seen.push_back(contest.rank == rank_ ? window_.load(contest.cell) : Value{});
        }
        return seen;
    }

    void judge_contests(std::vector<Value>& seen) {
        if (seen.empty()) {
            return;
        }
        CHECKED(MPI_Allreduce(MPI_IN_PLACE, seen.data(), static_cast<int>(2 * seen.size()), MPI_INT64_T,
                              MPI_BOR, MPI_COMM_WORLD));
        if (complaint_.empty()) {
            complaint_.sentence = objection_to(seen, expectation_.contests, step_, shape_.element(), rank_);
        }
    }

    const Program& program_;
    const Step& step_;
    const Window& shape_;
    const LiveWindow& window_;
    const Model& model_;
    const Expectation expectation_;
    Shaking& shaking_;
    BusyRank& busy_rank_;
    Complaint& complaint_;
    std::mutex complaining_;
    const Synchronization kind_ = step_.synchronization;
    const int rank_ = harness::world_rank();
    std::list<Transfer> transfers_;
    const Lock lock_ = lock_of(kind_, rank_);
    std::set<int> locked_;
};

// What can be seen of a window before its first epoch.
std::string fault_in_new(const LiveWindow& window, const Program& program, int number) {
    const Window& shape = program.windows[number];
    const auto behind = shape.peeks ? window.peek() : std::nullopt;
    if (behind && behind->second != first_value(program, number, behind->first, 0)) {
        return text("the first cell of rank ", behind->first, " does not follow the last of rank ",
                    harness::world_rank());
    }
    return shape.queries_null && !window.answers_for_null()
               ? "MPI_Win_shared_query of MPI_PROC_NULL does not give the first part that has memory"
               : "";
}

}  // namespace

Complaint interpret(const Program& program, Attempt attempt, bool describes) {
    Run run{program, Shaking(program.shake), BusyRank(program, attempt)};
    std::vector<std::optional<LiveWindow>> windows(program.windows.size());
    std::vector<std::optional<Model>> models(program.windows.size());
    std::list<EpochRun> open_epochs;
    for (const Step& step : program.steps) {
        for (; !step.overlaps && !open_epochs.empty(); open_epochs.pop_front()) {
            open_epochs.front().end();
        }
        run.shaking.pause();
        if (step.action == Action::epoch) {
            open_epochs.emplace_back(run, step, *windows[step.window], *models[step.window]).begin();
        } else if (step.action == Action::free) {
            windows[step.window].reset();
        } else {
            const LiveWindow& window = windows[step.window].emplace(program, step.window);
            models[step.window].emplace(program, step.window);
            const std::string fault = window.is_member() ? fault_in_new(window, program, step.window) : "";
            run.complaint.sentence = run.complaint.empty() ? fault : run.complaint.sentence;
            if (describes && window.is_member() && harness::is_open_mpi()) {
                harness::note("osc=" + harness::component_of(window),
                              {{"osc", harness::component_of(window)}});
            }
        }
    }
    return run.complaint;
}

}  // namespace explore
