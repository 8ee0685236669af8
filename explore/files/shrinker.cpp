#include <functional>

#include "files.hpp"

namespace harness::files {
namespace {

class Simplifier {
public:
    explicit Simplifier(const Program& program) : program_(program) {}

    std::vector<Program> run() {
        const std::size_t steps = program_.steps.size();
        for (std::size_t kept = 1; kept < steps; ++kept) {
            simpler().steps.resize(kept);
        }
        for (std::size_t step = 0; step + 1 < steps; ++step) {
            std::vector<Step>& fewer = simpler().steps;
            fewer.erase(fewer.begin() + static_cast<long>(step))->is_joined &= program_.steps[step].is_joined;
        }
        simplify_outline();
        for (std::size_t step = steps; step-- > 0;) {
            simplify_call(step);
            simplify_parts(step, 0, program_.ranks);
        }
        for (std::size_t step = steps; step-- > 0;) {
            for (int rank = 0; rank < program_.ranks; ++rank) {
                simplify_parts(step, rank, rank + 1);
            }
        }
        return std::move(all_);
    }

private:
    Program& simpler() { return all_.emplace_back(program_); }

    // Offers the program with a field at its first value.
    template <typename Field>
    void reset(Field field) {
        Program copy = program_;
        using Value = std::decay_t<decltype(field(copy))>;
        if (std::exchange(field(copy), Value{}) != Value{}) {
            all_.push_back(std::move(copy));
        }
    }

    void simplify_outline() {
        reset([](Program & program) -> auto& { return program.is_slow; });
        reset([](Program & program) -> auto& { return program.appends; });
        reset([](Program & program) -> auto& { return program.group; });
        reset([](Program & program) -> auto& { return program.element; });
        for (std::size_t hint = 0; hint < program_.hints.size(); ++hint) {
            std::vector<Hint>& fewer = simpler().hints;
            fewer.erase(fewer.begin() + static_cast<long>(hint));
        }
        if (program_.lead > 0) {
            Program& near = simpler();
            near.lead = 0;
            for (Step& step : near.steps) {
                step.amount -= step.amount >= program_.lead ? program_.lead : 0;
                for (Part& part : step.parts) {
                    part.offset -= part.offset >= program_.lead ? program_.lead : 0;
                }
            }
        }
        // A smaller file is no simpler if the last step then passes its end.
        if (program_.size >= 16) {
            simpler().size = program_.size / 16 * 8;
            if (!violation_in(all_.back()).empty() || features_of(all_.back()) != features_of(program_)) {
                all_.pop_back();
            }
        }
    }

    void simplify_call(std::size_t step) {
        reset([=](Program & program) -> auto& { return program.steps[step].is_joined; });
        reset([=](Program & program) -> auto& { return program.steps[step].thread; });
        reset([=](Program & program) -> auto& { return program.steps[step].representation; });
        reset([=](Program & program) -> auto& { return program.steps[step].manner; });
        reset([=](Program & program) -> auto& { return program.steps[step].pointer; });
        reset([=](Program & program) -> auto& { return program.steps[step].whence; });
        if (program_.steps[step].thread == Thread::both) {
            simpler().steps[step].thread = Thread::second;
        }
        if (program_.steps[step].manner > Manner::collective) {
            simpler().steps[step].manner = Manner::collective;
        }
        if (program_.steps[step].pointer == Pointer::shared) {
            simpler().steps[step].pointer = Pointer::individual;
        }
    }

    // Changes the parts of these ranks alike. `change` says whether it has made one simpler.
    void simplify_parts(std::size_t step, int first, int end) {
        const auto offer = [&](const std::function<bool(Part&)>& change) {
            bool has_changed = false;
            for (Part* part = &simpler().steps[step].parts[first];
                 part != all_.back().steps[step].parts.data() + end; ++part) {
                has_changed = change(*part) || has_changed;
            }
            if (!has_changed) {
                all_.pop_back();
            }
        };
        offer([](Part& part) { return !std::exchange(part.layout, {}).empty(); });
        offer([](Part& part) { return std::exchange(part.offset, 0) != 0; });
        offer([](Part& part) { return std::exchange(part.count, (part.count + 1) / 2) > 1; });
        offer([](Part& part) { return std::exchange(part.offset, part.offset / 2) > 1; });
        for (std::size_t depth = 0; depth < 4; ++depth) {
            offer([=](Part& part) {
                const bool has_it = depth < part.layout.size();
                if (has_it) {
                    part.layout.erase(part.layout.begin() + static_cast<long>(depth));
                }
                return has_it;
            });
            offer([=](Part& part) {
                return depth < part.layout.size() && part.layout[depth].constructor > Combiner::vector &&
                       (part.layout[depth].constructor = Combiner::vector, true);
            });
            for (int Wrapping::*const number : {&Wrapping::a, &Wrapping::b, &Wrapping::c}) {
                offer([=](Part& part) {
                    const int least = number == &Wrapping::c ? 0 : 1;
                    return depth < part.layout.size() && part.layout[depth].*number > least &&
                           (part.layout[depth].*number = (part.layout[depth].*number + least) / 2, true);
                });
            }
        }
    }

    const Program& program_;
    std::vector<Program> all_;
};

}  // namespace

std::vector<Program> simplifications_of(const Program& program) { return Simplifier(program).run(); }

}  // namespace harness::files
