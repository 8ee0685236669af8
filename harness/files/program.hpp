// What the ranks do with one file. The cases of io/ write such programs, and the explorer generates them.
#pragma once

#include <utility>

#include "layout.hpp"

namespace harness::files {

enum class Act { write, read, set_view, seek, set_size, preallocate, set_atomicity };
inline const Names act_names{"write", "read", "set_view", "seek", "set_size", "preallocate", "set_atomicity"};

// A collective call with the shared pointer is an ordered one.
enum class Pointer { explicit_offset, individual, shared };
inline const Names pointer_names{"explicit_offset", "individual", "shared"};

enum class Manner { independent, nonblocking, collective, split, nonblocking_collective };
inline const Names manner_names{"independent", "nonblocking", "collective", "split",
                                "nonblocking_collective"};

// Who makes a transfer. Both threads take half of its items each, at the same time.
enum class Thread { first, second, both };
inline const Names thread_names{"first", "second", "both"};

enum class Whence { from_start, from_here, from_end };
inline const Names whence_names{"from_start", "from_here", "from_end"};

enum class Representation { native, external32 };
inline const Names representation_names{"native", "external32"};

enum class Ranks { world, reversed, cartesian };
inline const Names ranks_names{"world", "reversed", "cartesian"};

enum class Element { int32, byte, int16, real64, long_int };
inline const Names element_names{"int", "byte", "short", "double", "long"};

inline const ElementType& type_of(Element element) {
    static const ElementType* const types[] = {element_named("int"), element_named("byte"),
                                               element_named("short"), element_named("double"),
                                               element_named("long")};
    return *types[static_cast<int>(element)];
}

inline int width_of(Element element, Representation representation = Representation::native) {
    return element == Element::long_int && representation == Representation::external32
               ? 4
               : type_of(element).extent;
}

// clang-format off
enum class Hint { all_aggregate, small_buffers, no_sieving, always_gather, never_gather };
inline const Names hint_names{"all_aggregate", "small_buffers", "no_sieving", "always_gather", "never_gather"};
// clang-format on

// One rank's arguments.
struct Part {
    Offset offset = 0;  // a view's displacement in bytes, or else in etypes
    int count = 0;
    Layout layout = {};  // of the buffer or the view
};

struct Step {
    Act act = Act::write;
    std::vector<Part> parts = {};  // for each rank
    Pointer pointer = Pointer::explicit_offset;
    Manner manner = Manner::independent;
    Whence whence = Whence::from_start;
    Representation representation = Representation::native;
    Offset amount = 0;       // the size in bytes, or 1 for atomic mode
    bool is_joined = false;  // to the step before it. Otherwise the ranks sync, meet and sync in between
    Thread thread = Thread::first;

    bool transfers() const { return act == Act::write || act == Act::read; }
    bool is_collective() const { return manner >= Manner::collective; }
};

using Hints = std::vector<std::pair<std::string, std::string>>;

struct Program {
    int ranks = 0;
    std::vector<Step> steps = {};
    Element element = Element::int32;
    Ranks group = Ranks::world;
    std::vector<Hint> hints = {};
    Offset lead = 0;  // the file begins with a hole of so many bytes, which nothing may write
    Offset size = 0;  // and then has so many, written without MPI
    bool appends = false;
    bool is_slow = false;      // The storage then takes milliseconds, which makes a lost update certain.
    bool has_threads = false;  // The job has MPI_THREAD_MULTIPLE.
    Hints other_hints = {};    // Only a case has these. A saved program does not keep them.
};

// The keys and values of the program's info object.
Hints info_of(const Program& program);

// What the file and the buffers hold at first. No double is a NaN, and every long fits in 32 bits.
inline unsigned char filling(unsigned seed, Offset place, Element element) {
    const auto mixed = (seed * 40503U + static_cast<unsigned>(place)) * 2654435761U;
    return element == Element::long_int && seed != 0 && place % 8 >= 4 ? 0 : (mixed >> 16U) % 126 + 1;
}

inline unsigned seed_of(std::size_t step, int rank) { return 1 + static_cast<unsigned>(step) * 16 + rank; }

inline constexpr int margin = 16;  // bytes before and after a buffer

}  // namespace harness::files
