// A program of one-sided calls. All ranks follow the same steps, and each makes its own operations.
// In every enumeration the simplest choice comes first, and shrinking moves towards it.
#pragma once

#include "datatypes.hpp"

namespace explore {

using harness::demand, harness::name_in, harness::Names;
using harness::ElementType, harness::element_types, harness::Value;
using harness::Flavor, harness::flavor_names, harness::Reduction, harness::reduction_names;
using harness::Spelled, harness::spelled;

// How the world is divided among a window's communicators. In the last three there is one communicator, and
// some ranks have no window: `head` leaves out the last rank, `tail` the first, and `inner` both.
enum class Division { world, duplicate, reversed, pairs, alternating, alone, head, tail, inner };
inline const Names division_names{"world", "duplicate", "reversed", "pairs", "alternating",
                                  "alone", "head",      "tail",     "inner"};

// `open_fence` closes without MPI_MODE_NOSUCCEED. `several_locks` keeps each shared lock to the end, while
// the other kinds lock one target at a time. In the last two, world rank 1 takes shared locks or locks all,
// and the others take exclusive ones.
enum class Synchronization {
    fence,
    asserted_fence,
    open_fence,
    post,
    tested_post,
    nocheck_post,
    lock_all,
    nocheck_lock_all,
    shared_lock,
    nocheck_lock,
    several_locks,
    exclusive_lock,
    exclusive_and_shared,
    exclusive_and_all
};
inline const Names synchronization_names{"fence",
                                         "asserted_fence",
                                         "open_fence",
                                         "post",
                                         "tested_post",
                                         "nocheck_post",
                                         "lock_all",
                                         "nocheck_lock_all",
                                         "shared_lock",
                                         "nocheck_lock",
                                         "several_locks",
                                         "exclusive_lock",
                                         "exclusive_and_shared",
                                         "exclusive_and_all"};
inline bool is_fence(Synchronization kind) { return kind <= Synchronization::open_fence; }
inline bool is_passive(Synchronization kind) { return kind >= Synchronization::lock_all; }
inline bool has_single_locks(Synchronization kind) { return kind >= Synchronization::shared_lock; }
// Whether no two origins ever hold a lock on one target together.
inline bool excludes(Synchronization kind) { return kind >= Synchronization::exclusive_lock; }

enum class Lock { none, all, shared, exclusive };
Lock lock_of(Synchronization kind, int rank);
bool keeps_locks(Synchronization kind, int rank);  // to the end of the epoch

enum class Call { put, get, accumulate, get_accumulate, fetch_and_op, compare_and_swap };
inline const Names call_names{
    "put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"};

// What follows an operation. `request` makes it the request-based call, and waits; `late_request` waits only
// after the epoch.
enum class Completion { at_close, flush, flush_all, flush_local, flush_local_all, request, late_request };
inline const Names completion_names{"at_close",        "flush",   "flush_all",   "flush_local",
                                    "flush_local_all", "request", "late_request"};

// Each wraps the type before it, and counts in that type's extents:
//   contiguous(a)  vector(a blocks of b, stride c)  indexed(one at a, then b at c)  dup()
//   gapped(as indexed, with an empty block between)  blocked(b at a, then b at c)
//   subarray(columns b to the end of a rows of c)  transposed(the same in Fortran's order)
//   darray(part b of two, dealt from 2a in turn)
// These place it in elements of the window's type:
//   displaced(by a)  resized(lower bound a, extent b)  hvector  hindexed  paired(as hindexed, by a struct)
enum class Constructor {
    contiguous,
    vector,
    indexed,
    displaced,
    resized,
    subarray,
    dup,
    gapped,
    blocked,
    transposed,
    darray,
    hvector,
    hindexed,
    paired
};
inline const Names constructor_names{"contiguous", "vector",  "indexed",  "displaced", "resized",
                                     "subarray",   "dup",     "gapped",   "blocked",   "transposed",
                                     "darray",     "hvector", "hindexed", "paired"};

struct Wrapping {
    Constructor constructor;
    int a = 0;
    int b = 0;
    int c = 0;
};

struct Layout {
    int count = 1;
    std::vector<Wrapping> wrappings;

    harness::Recipe recipe() const;

    // Where its elements are, in the order of the type map.
    std::vector<int> places() const;
    int extent() const;  // of its type, in elements
};

struct Window {
    Division division = Division::world;
    Flavor flavor = Flavor::allocate;
    int type = 0;  // among element_types()
    int cells = 1;
    int skew = 0;               // cells between an aligned address and the memory that the program brings
    bool in_bytes = false;      // its displacement unit is 1
    bool wide = false;          // see value_at
    bool mixed_units = false;   // on odd world ranks the unit is the other one
    int lead = 0;               // elements of the window before its cells, which nothing touches
    bool hinted = false;        // with every standard hint that holds for it
    bool peeks = false;         // each rank reads the next one's first cell, just behind its own shared part
    int fewer = 0;              // cells that the parts of odd world ranks lack, which may be all
    int split = 0;              // the cell at which a second, adjacent region of a dynamic window starts
    bool queries_null = false;  // each rank asks a shared window for the part of MPI_PROC_NULL
    bool threads = false;       // the job has MPI_THREAD_MULTIPLE

    int cells_of(int rank) const { return cells - (rank % 2 == 1 ? fewer : 0); }
    const ElementType& element() const { return element_types()[type]; }
    bool brings_memory() const { return flavor == Flavor::create || flavor == Flavor::dynamic; }
    Names hints() const;  // the keys that are true
    bool counts_bytes(int rank) const {
        return flavor == Flavor::dynamic || in_bytes != (mixed_units && rank % 2 == 1);
    }
};

inline constexpr int page = 4096;  // A second region starts on one, so that no library can join the two.

inline constexpr int null_target = -1;

// The ranks are those of the world.
struct Operation {
    Call call = Call::put;
    int origin = 0;
    int target = 0;
    int displacement = 0;
    Reduction reduction = Reduction::replace;
    Completion completion = Completion::at_close;
    int seed = 0;      // of its operands
    int expected = 0;  // a swap compares with the operand of this seed; 0 means the cell's first value
    Layout at_origin;
    Layout at_target;
    Layout at_result;
    int thread = 0;  // 1 if a second thread of the origin makes it, at the same time as the first

    // The operations of one actor have an order, and those of different actors have none.
    int actor() const { return 2 * origin + thread; }
    bool fetches() const { return call != Call::put && call != Call::accumulate; }
    bool writes() const { return call != Call::get && reduction != Reduction::no_op; }
    bool is_atomic() const { return call >= Call::accumulate; }
    bool is_single() const { return call >= Call::fetch_and_op; }
    bool has_request() const { return completion >= Completion::request; }
    bool names_its_target_in_a_flush() const {
        return completion == Completion::flush || completion == Completion::flush_local;
    }
};

enum class Action { make, epoch, free };

struct Step {
    Action action;
    int window;
    Synchronization synchronization = Synchronization::fence;
    std::vector<Operation> operations{};
    bool overlaps = false;  // it opens while the epoch before it, on another window, is still open
    bool busy = false;      // see busy_rank.hpp

    bool has_second_thread() const;
};

struct Program {
    int ranks = 2;
    int shake = 0;  // the seed of its delays; 0 for none
    std::vector<Window> windows;
    std::vector<Step> steps;

    bool has_threads() const;
};

inline constexpr int most_ranks = 16;
inline constexpr int most_cells = 1 << 18;
inline constexpr int longest_lead = 1 << 25;  // in bytes
inline constexpr int most_operations = 40;    // More could overflow a sum of plain values.

// The world ranks of the communicator that has this rank, in its order. It is empty if none has it.
std::vector<int> members_of(Division division, int ranks, int rank);

// Whether a second thread can use the epoch without taking or releasing a lock.
inline bool admits_threads(Synchronization kind) { return keeps_locks(kind, 0); }

// Whether the origin has an access epoch open before its operation of this index, whatever the target.
bool is_open_for(const Step& epoch, int origin, std::size_t index);

// The rank of the window that MPI_Win_shared_query gives for MPI_PROC_NULL, or -1 if every part is empty.
int first_with_memory(const Window& window, const std::vector<int>& members);

// A turn is what one origin does to one target under one lock. Gives for each operation the first of its
// turn.
std::vector<int> turns_of(const Step& epoch);

// Plain values are so small that no program's sums overflow. Wide ones use every bit of an integer.
Value value_at(const ElementType& type, bool wide, int seed, int index);

Value first_value(const Program& program, int window, int rank, int cell);
Value operand_of(const Window& window, const Operation& operation, int index);
Value comparand_of(const Program& program, int window, const Operation& operation);

// What a buffer holds wherever MPI must not write.
inline Value filler_of(const Window& window) { return value_at(window.element(), window.wide, 1000, 1); }

// The saved form, which docs/explore.md describes. `parse` throws std::invalid_argument.
std::string as_text(const Program& program);
Program parse(const std::string& text);

}  // namespace explore
