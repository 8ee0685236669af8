#include "interpreter.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "contests.hpp"
#include "live_window.hpp"
#include "shaking.hpp"

namespace explore {
namespace {

using harness::is_transcribing, harness::text, harness::write_statement;

// A buffer that holds the elements of a layout.
struct Side {
    Side(const Window& window, const char* stem, const Layout& layout)
        : places(layout.places()),
          span(places.empty() ? 1 : *std::max_element(places.begin(), places.end()) + 1),
          buffer(window, stem, span) {}

    std::vector<int> places;
    int span;
    Buffer buffer;
};

// One operation of this rank, with the buffers that it needs.
struct Transfer {
    const Operation& operation;
    int index;
    std::optional<Side> origin{};
    std::optional<Side> result{};
    std::optional<Buffer> comparand{};
    Spelled<MPI_Request> request{MPI_REQUEST_NULL};
    bool is_complete = false;
    std::vector<Value> fetched{};
};

// What the epochs of one run of a program share.
struct Run {
    const Program& program;
    int rank;
    Shaking shaking;
    BusyRank busy_rank;
    Complaint complaint{};
};

Spelled<int> nocheck_if(bool condition) { return condition ? SPELLED(MPI_MODE_NOCHECK) : Spelled<int>(); }

class EpochRun {
public:
    EpochRun(Run& run, const Step& step, const LiveWindow& window, Model& model)
        : run_(run), step_(step), window_(window), model_(model), expectation_(model.advance(step)) {}

    // Opens it, and makes the operations.
    void begin() {
        for (int index = 0; index < static_cast<int>(step_.operations.size()); ++index) {
            if (step_.operations[index].origin == rank_) {
                prepare(transfers_.emplace_back(Transfer{step_.operations[index], index}));
            }
        }
        if (window_.is_member()) {
            open();
        }
        run_.busy_rank.begin(step_);
        if (step_.has_second_thread()) {
            return issue_in_threads();
        }
        for (Transfer& transfer : transfers_) {
            run_.shaking.pause();
            run_.busy_rank.reach(transfer.index);
            lock(transfer.operation.target);
            issue(transfer);
        }
    }

    void end() {
        harness::start_paragraph();
        // No rank can close an active epoch alone.
        run_.busy_rank.reach(is_passive(kind_) ? static_cast<int>(step_.operations.size())
                                               : BusyRank::through);
        if (window_.is_member()) {
            close();
        }
        run_.busy_rank.reach(BusyRank::through);
        for (Transfer& transfer : transfers_) {
            take_result(transfer);
            if (transfer.operation.completion == Completion::late_request) {
                CALL(MPI_Wait, address_of(transfer.request), SPELLED(MPI_STATUS_IGNORE));
            }
        }
        // After an active epoch the target looks at once: no barrier may hide a wait that ended too early.
        const bool locks_itself = is_passive(kind_) && window_.is_member();
        if (locks_itself) {
            window_.barrier();
            CALL(MPI_Win_lock, SPELLED(MPI_LOCK_EXCLUSIVE), window_.rank_of(rank_), 0, window_);
        }
        if (window_.is_member()) {
            look_at_window();
        }
        const Shares shares = share_of_contests();
        if (locks_itself) {
            CALL(MPI_Win_unlock, window_.rank_of(rank_), window_);
        }
        complain(objection_to(shares, expectation_.contests, step_, shape_.element(), rank_));
    }

private:
    void complain(const std::string& sentence, const char* buffer = "window") {
        if (const std::lock_guard alone(complaining_); run_.complaint.empty()) {
            run_.complaint = {sentence, buffer};
        }
    }

    Spelled<MPI_Group> group_of(int Operation::*mine, int Operation::*theirs) const {
        std::set<int> members;
        for (const Operation& operation : step_.operations) {
            if (operation.*mine == rank_ && operation.target != null_target) {
                members.insert(operation.*theirs);
            }
        }
        const std::vector<int> ranks(members.begin(), members.end());
        Spelled<MPI_Group> world;
        Spelled<MPI_Group> group = SPELLED(MPI_GROUP_EMPTY);
        if (!ranks.empty()) {
            group.value = MPI_GROUP_NULL;
            CALL(MPI_Comm_group, SPELLED(MPI_COMM_WORLD), into(world, "MPI_Group", "world"));
            CALL(MPI_Group_incl, world, static_cast<int>(ranks.size()), harness::list_of(ranks),
                 into(group, "MPI_Group", "group"));
            CALL(MPI_Group_free, address_of(world));
        }
        return group;
    }

    void post_and_start() {
        Spelled<MPI_Group> origins = group_of(&Operation::target, &Operation::origin);
        Spelled<MPI_Group> targets = group_of(&Operation::origin, &Operation::target);
        const bool is_unchecked = kind_ == Synchronization::nocheck_post;
        CALL(MPI_Win_post, origins, nocheck_if(is_unchecked), window_);
        if (is_unchecked) {
            window_.barrier();
        }
        run_.shaking.pause();
        CALL(MPI_Win_start, targets, nocheck_if(is_unchecked), window_);
        for (Spelled<MPI_Group>* group : {&origins, &targets}) {
            if (group->value != MPI_GROUP_EMPTY) {
                CALL(MPI_Group_free, address_of(*group));
            }
        }
    }

    void open() {
        run_.shaking.pause();
        if (is_fence(kind_)) {
            CALL(MPI_Win_fence,
                 kind_ == Synchronization::asserted_fence ? SPELLED(MPI_MODE_NOPRECEDE) : Spelled<int>(),
                 window_);
        } else if (!is_passive(kind_)) {
            post_and_start();
        } else {
            window_.barrier();
            if (lock_ == Lock::all) {
                CALL(MPI_Win_lock_all, nocheck_if(kind_ == Synchronization::nocheck_lock_all), window_);
            }
        }
    }

    // Where some are exclusive, a rank holds one at a time or all at once, so they cannot deadlock.
    void lock(int target) {
        if (lock_ <= Lock::all || target == null_target ||
            locked_.count(window_.rank_of(target).value) != 0) {
            return;
        }
        if (!keeps_locks(kind_, rank_)) {
            unlock();
        }
        locked_.insert(window_.rank_of(target).value);
        CALL(MPI_Win_lock, lock_ == Lock::exclusive ? SPELLED(MPI_LOCK_EXCLUSIVE) : SPELLED(MPI_LOCK_SHARED),
             window_.rank_of(target), nocheck_if(kind_ == Synchronization::nocheck_lock), window_);
    }

    void unlock() {
        for (const int target : std::exchange(locked_, {})) {
            CALL(MPI_Win_unlock, target, window_);
        }
    }

    void close() {
        run_.shaking.pause();
        if (is_fence(kind_)) {
            const Spelled<int> assertions[] = {
                SPELLED(MPI_MODE_NOSUCCEED),
                SPELLED(MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT | MPI_MODE_NOSTORE),
                {}};
            CALL(MPI_Win_fence, assertions[static_cast<int>(kind_)], window_);
        } else if (lock_ > Lock::all) {
            unlock();
        } else if (lock_ == Lock::all) {
            CALL(MPI_Win_unlock_all, window_);
        } else if (CALL(MPI_Win_complete, window_); kind_ != Synchronization::tested_post) {
            CALL(MPI_Win_wait, window_);
        } else {
            write_statement(text("for (int done = 0; !done;) MPI_Win_test(", window_.in_c, ", &done);"));
            const harness::Polling polling;
            for (int done = 0; done == 0 && !is_transcribing(); sched_yield()) {
                CHECKED(MPI_Win_test(window_.value, &done));
            }
        }
    }

    void prepare(Transfer& transfer) const {
        const Operation& operation = transfer.operation;
        if (operation.call != Call::get) {
            const Side& origin = transfer.origin.emplace(shape_, "origin", operation.at_origin);
            std::vector<Value> values(origin.span, filler_of(shape_));
            for (std::size_t element = 0; element < origin.places.size(); ++element) {
                values[origin.places[element]] = operand_of(shape_, operation, static_cast<int>(element));
            }
            origin.buffer.store(0, values);
        }
        if (operation.fetches()) {
            transfer.result.emplace(shape_, "result", operation.at_result);
        }
        if (operation.call == Call::compare_and_swap) {
            transfer.comparand.emplace(shape_, "compared", 1)
                .store(0, {comparand_of(run_.program, step_.window, operation)});
        }
    }

    void call(Transfer& transfer) const {
        const Operation& operation = transfer.operation;
        const harness::Datatype origin(shape_.element(), operation.at_origin.recipe());
        const harness::Datatype target(shape_.element(), operation.at_target.recipe());
        const harness::Datatype result(shape_.element(), operation.at_result.recipe());
        const auto reduction = spelled(handle_of(operation.reduction),
                                       harness::mpi_name(name_in(reduction_names, operation.reduction)));
#define ORIGIN transfer.origin->buffer.at(0)
#define RESULT transfer.result->buffer.at(0)
#define PLACE \
    window_.rank_of(operation.target), window_.displacement_of(operation.target, operation.displacement)
#define FROM ORIGIN, operation.at_origin.count, origin
#define INTO RESULT, operation.at_result.count, result
#define TARGET PLACE, operation.at_target.count, target
#define EITHER(plain, requesting, ...)                                                             \
    operation.has_request()                                                                        \
        ? CALL(requesting, __VA_ARGS__, window_, into(transfer.request, "MPI_Request", "request")) \
        : CALL(plain, __VA_ARGS__, window_)
        switch (operation.call) {
            case Call::put:
                return EITHER(MPI_Put, MPI_Rput, FROM, TARGET);
            case Call::get:
                return EITHER(MPI_Get, MPI_Rget, INTO, TARGET);
            case Call::accumulate:
                return EITHER(MPI_Accumulate, MPI_Raccumulate, FROM, TARGET, reduction);
            case Call::get_accumulate:
                return EITHER(MPI_Get_accumulate, MPI_Rget_accumulate, FROM, INTO, TARGET, reduction);
            case Call::fetch_and_op:
                return CALL(MPI_Fetch_and_op, ORIGIN, RESULT, target, PLACE, reduction, window_);
            default:
                return CALL(MPI_Compare_and_swap, ORIGIN, transfer.comparand->at(0), RESULT, target, PLACE,
                            window_);
        }
    }

    void issue(Transfer& transfer) {
        const Operation& operation = transfer.operation;
        // A library may reduce one element at a time, with a round trip for each.
        const std::size_t elements =
            operation.is_atomic() && !is_transcribing() ? transfer.origin->places.size() : 0;
        const std::size_t more_seconds =
            std::min<std::size_t>(elements / (harness::is_spread() ? 16 : 8192), 60);
        if (more_seconds > 0) {
            harness::record("patience", text(1 + more_seconds));
        }
        call(transfer);
        if (more_seconds > 0) {
            harness::record("patience", "1");
        }
        switch (operation.completion) {
            case Completion::at_close:
            case Completion::late_request:
                return;
            case Completion::flush:
                CALL(MPI_Win_flush, window_.rank_of(operation.target), window_);
                break;
            case Completion::flush_all:
                CALL(MPI_Win_flush_all, window_);
                break;
            case Completion::flush_local:
                CALL(MPI_Win_flush_local, window_.rank_of(operation.target), window_);
                break;
            case Completion::flush_local_all:
                CALL(MPI_Win_flush_local_all, window_);
                break;
            default:
                CALL(MPI_Wait, address_of(transfer.request), SPELLED(MPI_STATUS_IGNORE));
        }
        take_result(transfer);
    }

    void issue_in_threads() {
        for (const Transfer& transfer : transfers_) {
            lock(transfer.operation.target);
        }
        harness::in_two_threads([&](int thread) {
            for (Transfer& transfer : transfers_) {
                if (transfer.operation.thread == thread) {
                    issue(transfer);
                }
            }
        });
    }

    // At the first moment that the standard allows. The operands are spoilt then too.
    void take_result(Transfer& transfer) {
        if (std::exchange(transfer.is_complete, true)) {
            return;
        }
        if (transfer.origin) {
            transfer.origin->buffer.fill(0, transfer.origin->span, filler_of(shape_));
        }
        if (const std::optional<Side>& result = transfer.result) {
            Certain wanted(result->span + 2 * Buffer::guards, filler_of(shape_));
            for (std::size_t element = 0; element < result->places.size(); ++element) {
                const int place = result->places[element];
                wanted[Buffer::guards + place] = expectation_.fetched[transfer.index][element];
                transfer.fetched.push_back(is_transcribing() ? Value() : result->buffer.load(place));
            }
            complain(result->buffer.difference(-Buffer::guards, wanted, "a result buffer"), "result");
        }
    }

    void look_at_window() {
        const int guards = shape_.brings_memory() ? Buffer::guards : 0;
        const int cells = shape_.cells_of(rank_);
        Certain wanted(cells + 2 * guards, filler_of(shape_));
        std::copy_n(model_.memory_of(rank_).begin(), cells, wanted.begin() + guards);
        complain(window_.cells().difference(-guards, wanted, "its window"));
    }

    Shares share_of_contests() const {
        Shares shares;
        for (const Contest& contest : expectation_.contests) {
            for (const auto& access : contest.accesses) {
                const auto own =
                    std::find_if(transfers_.begin(), transfers_.end(),
                                 [&](const Transfer& transfer) { return transfer.index == access.first; });
                shares.push_back(
                    own != transfers_.end() && own->result
                        ? Spelled<Value>{own->fetched[access.second],
                                         own->result->buffer.at(own->result->places[access.second]).in_c}
                        : Spelled<Value>());
            }
            const Cells& cells = window_.cells();
            shares.push_back(contest.rank != rank_ ? Spelled<Value>()
                             : is_transcribing()   ? Spelled<Value>{{}, cells.at(contest.cell).in_c}
                                                   : Spelled<Value>{cells.load(contest.cell)});
        }
        return shares;
    }

    Run& run_;
    const Step& step_;
    const LiveWindow& window_;
    const Model& model_;
    const Expectation expectation_;
    const Window& shape_ = run_.program.windows[step_.window];
    const Synchronization kind_ = step_.synchronization;
    const int rank_ = run_.rank;
    const Lock lock_ = lock_of(kind_, rank_);
    std::mutex complaining_;
    std::list<Transfer> transfers_;
    std::set<int> locked_;
};

Complaint interpret_as(int rank, const Program& program, Attempt attempt, bool describes) {
    Run run{program, rank, Shaking(program.shake), BusyRank(program, attempt)};
    std::vector<std::optional<LiveWindow>> windows(program.windows.size());
    std::vector<std::optional<Model>> models(program.windows.size());
    std::list<EpochRun> open_epochs;
    for (const Step& step : program.steps) {
        for (; !step.overlaps && !open_epochs.empty(); open_epochs.pop_front()) {
            open_epochs.front().end();
        }
        harness::start_paragraph();
        run.shaking.pause();
        if (step.action == Action::epoch) {
            open_epochs.emplace_back(run, step, *windows[step.window], *models[step.window]).begin();
        } else if (step.action == Action::free) {
            windows[step.window].reset();
        } else {
            const LiveWindow& window = windows[step.window].emplace(program, step.window, rank);
            models[step.window].emplace(program, step.window);
            const std::string fault = window.is_member() ? window.fault() : "";
            run.complaint.sentence = run.complaint.empty() ? fault : run.complaint.sentence;
            if (describes && window.is_member() && harness::is_open_mpi()) {
                const std::string component = harness::component_of(window.value);
                harness::note("osc=" + component, {{"osc", component}});
            }
        }
    }
    return run.complaint;
}

bool has_contests(const Program& program) {
    std::map<int, Model> models;
    return std::any_of(program.steps.begin(), program.steps.end(), [&](const Step& step) {
        return !models.try_emplace(step.window, program, step.window)
                    .first->second.advance(step)
                    .contests.empty();
    });
}

}  // namespace

Complaint interpret(const Program& program, Attempt attempt, bool describes) {
    return interpret_as(harness::world_rank(), program, attempt, describes);
}

std::string as_c(const Program& program) {
    const int rounds = program.shake != 0 ? 200 : has_contests(program) || program.has_threads() ? 2000 : 20;
    return harness::transcript_of(program.ranks, rounds, program.has_threads(),
                                  [&](int rank) { interpret_as(rank, program, {}, false); });
}

}  // namespace explore
