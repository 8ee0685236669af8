// Words in which a case writes a program for the model of harness/files/.
#pragma once

#include "files/interpreter.hpp"
#include "files/model.hpp"
#include "harness.hpp"

namespace harness::files {

// The cases share one launch. With two ranks ompio would gather nothing.
inline Needs on_files() {
    return Needs().ranks(4).across("io").fully_across("fcoll").fully_across("storage");
}
inline Needs on_pointers() { return on_files().fully_across("sharedfp"); }

struct Way {
    std::string name;
    Pointer pointer;
    Manner manner;
};

inline Way way(Pointer pointer, Manner manner) {
    return {name_in(pointer_names, pointer) + '_' + name_in(manner_names, manner), pointer, manner};
}

inline const Way alone = way(Pointer::explicit_offset, Manner::independent);
inline const Way together = way(Pointer::explicit_offset, Manner::collective);

// Every way but the nonblocking collectives, which crash some libraries and so have cases of their own.
inline std::vector<Way> ways_with(const std::vector<Pointer>& pointers) {
    std::vector<Way> ways;
    for (const Pointer pointer : pointers) {
        for (const Manner manner :
             {Manner::independent, Manner::nonblocking, Manner::collective, Manner::split}) {
            ways.push_back(way(pointer, manner));
        }
    }
    return ways;
}

inline const std::vector<Pointer> every_pointer{Pointer::explicit_offset, Pointer::individual,
                                                Pointer::shared};

struct Shape {
    std::string name;
    Layout layout;
};

inline const Shape plain{"plain", {}};
inline const Shape strided{"strided", {{Combiner::vector, 3, 2, 1}}};

using Parts = std::vector<Part>;

template <typename PartOf>
Parts each(PartOf part_of) {
    Parts parts;
    for (int rank = 0; rank < world_size(); ++rank) {
        parts.push_back(part_of(rank));
    }
    return parts;
}

inline Parts all(const Part& part) { return Parts(world_size(), part); }

// Each rank has `count` etypes, after those of the rank before it.
inline Parts in_a_row(int count, Offset first = 0) {
    return each([=](int rank) { return Part{first + Offset{rank} * count, count}; });
}

inline Step view(Parts parts, Representation representation = Representation::native) {
    Step step{Act::set_view, std::move(parts)};
    step.representation = representation;
    return step;
}

// The ranks take turns through the file, with so many integers at a time.
inline Step interleaved_view(int block, Offset displacement = 0) {
    const Layout turn{{Combiner::contiguous, block}, {Combiner::resized, 0, (world_size() - 1) * block}};
    return view(each([&](int rank) { return Part{displacement + Offset{4} * block * rank, 0, turn}; }));
}

inline Step writes(const Way& how, Parts parts) {
    return {Act::write, std::move(parts), how.pointer, how.manner};
}
inline Step reads(const Way& how, Parts parts) {
    return {Act::read, std::move(parts), how.pointer, how.manner};
}

inline Step seeks(Pointer pointer, Whence whence, Parts parts) {
    return {Act::seek, std::move(parts), pointer, Manner::independent, whence};
}

// For set_size, preallocate and set_atomicity.
inline Step sets(Act act, Offset amount) {
    Step step{act, all({})};
    step.amount = amount;
    return step;
}

// With no sync before it.
inline Step at_once(Step step) {
    step.is_joined = true;
    return step;
}

// Of all ranks, on a file that has so many bytes at first.
inline Program on_file_of(Offset size, std::vector<Step> steps) {
    Program program{world_size(), std::move(steps)};
    program.size = size;
    return program;
}

inline void expect_to_follow_the_model(const Program& program) {
    const ScratchPath path(world());
    interpret(program, path.c_str(), Telling::failures_and_notes);
}

}  // namespace harness::files
