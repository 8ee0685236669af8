// Proposes steps at random, and keeps those that the model allows.
#include <algorithm>
#include <optional>
#include <stdexcept>

#include "../random.hpp"
#include "files.hpp"

namespace harness::files {
namespace {

constexpr std::size_t usual_steps = 10;
constexpr int most_proposals = 60;
// Accesses then cross the line at 4 GiB, or at 2.
constexpr Offset far_leads[12] = {(Offset{1} << 32) - 200, (Offset{1} << 31) - 200};

Names words_of(const Facts& facts) {
    Names words;
    for (const Fact& fact : facts) {
        words.push_back(fact.value);
    }
    return words;
}

// Each program uses a small random part of all that there is.
class Generator {
public:
    Generator(explore::Random& random, int ranks, const explore::Avoidance& avoidance, bool has_threads)
        : random_(random), avoidance_(avoidance), program_(outline(ranks, has_threads)), model_(program_) {}

    Program run() {
        for (int tried = 0; tried < most_proposals && program_.steps.size() < usual_steps; ++tried) {
            Step step = propose();
            // A step whose ranks are in each other's way may do without one of them.
            for (int left = program_.ranks; !accept(step) && step.transfers() && left > 1; --left) {
                step.parts[random_.below(step.parts.size())].count = 0;
            }
        }
        return program_;
    }

private:
    template <typename Choice>
    Choice any(const Names& names) {
        return static_cast<Choice>(random_.below(names.size()));
    }

    Program outline(int ranks, bool has_threads) {
        Program program{ranks};
        program.has_threads = has_threads;
        program.element = random_.one_in(2) ? Element::int32 : any<Element>(element_names);
        program.group = random_.one_in(2) ? Ranks::world : any<Ranks>(ranks_names);
        for (std::size_t hint = 0; hint < hint_names.size(); ++hint) {
            if (random_.one_in(5)) {
                program.hints.push_back(static_cast<Hint>(hint));
            }
        }
        program.lead = far_leads[random_.below(std::size(far_leads))];
        program.size = Offset{8} * random_.pick({0, 3, 40, 400, 2000});
        program.appends = random_.one_in(12);
        program.is_slow = random_.one_in(25);
        return program;
    }

    bool accept(const Step& step) {
        Model after = model_;
        try {
            if (avoidance_.covers(words_of(after.take(step).facts))) {
                return false;
            }
        } catch (const std::invalid_argument&) {
            return false;
        }
        model_ = std::move(after);
        program_.steps.push_back(step);
        return true;
    }

    Layout layout() {
        Layout made;
        for (int depth = random_.below(deepest_ + 1); depth > 0; --depth) {
            const int most = depth == 1 && random_.one_in(6) ? 30 : 3;
            made.push_back({any<Combiner>(combiner_names), random_.between(random_.one_in(20) ? 0 : 1, most),
                            random_.between(random_.one_in(5) ? 0 : 1, 3), random_.below(4)});
            if (!cells_if_valid(made) || map_of(made).extent > 400) {
                made.pop_back();
            }
        }
        return made;
    }

    static std::optional<TypeMap> cells_if_valid(const Layout& made) {
        try {
            return map_of(made);
        } catch (const std::invalid_argument&) {
            return {};
        }
    }

    Step propose() {
        Step step{Act::write, std::vector<Part>(program_.ranks)};
        const int kind = random_.below(program_.steps.empty() ? 6 : 20);
        if (kind < 4) {
            propose_views(step);
        } else if (kind < 16) {
            propose_transfer(step);
        } else if (kind < 18) {
            step.act = Act::seek;
            step.pointer = random_.one_in(3) ? Pointer::shared : Pointer::individual;
            step.whence = any<Whence>(whence_names);
            const Offset start = step.whence == Whence::from_start ? model_.start_for(0) : 0;
            for (Part& part : step.parts) {
                const bool is_own = step.pointer == Pointer::individual || &part == step.parts.data();
                part.offset = is_own ? start + random_.pick({0, 0, 1, 7, 50, -1, -5}) : step.parts[0].offset;
            }
        } else {
            step.act = static_cast<Act>(random_.between(static_cast<int>(Act::set_size), 6));
            step.amount = step.act == Act::set_atomicity ? random_.pick({1, 1, 0})
                                                         : program_.lead + Offset{8} * random_.below(600);
        }
        return step;
    }

    // The views are all the same, or interleave, or have nothing in common.
    void propose_views(Step& step) {
        step.act = Act::set_view;
        step.representation =
            converts_ && !random_.one_in(4) ? Representation::external32 : Representation::native;
        const int width = width_of(program_.element, step.representation);
        const int relation = random_.below(3);
        const Offset start = program_.lead + random_.pick({0, 0, 8, 104, 3});
        Layout shared = layout();
        Offset turn = 0;
        if (const TypeMap cells = map_of(shared); relation == 1 && !cells.places.empty()) {
            turn = cells.places.back() + 1 - cells.places.front() + random_.pick({0, 0, 2});
            const auto others =
                static_cast<int>(turn * program_.ranks - cells.places.back() - 1 + cells.places.front());
            shared.push_back({Combiner::resized, 0, others, 0});
        }
        for (int rank = 0; rank < program_.ranks; ++rank) {
            step.parts[rank] = relation == 2 ? Part{start + Offset{width} * random_.below(100), 0, layout()}
                                             : Part{start + rank * turn * width, 0, shared};
        }
    }

    void propose_transfer(Step& step) {
        step.act = random_.one_in(2) ? Act::write : Act::read;
        step.pointer = random_.one_in(2) ? Pointer::explicit_offset : any<Pointer>(pointer_names);
        step.manner = any<Manner>(manner_names);
        step.is_joined = joins_ && random_.one_in(2);
        if (program_.has_threads) {
            const bool can_share = step.pointer == Pointer::explicit_offset && !step.is_collective();
            step.thread = can_share ? Thread::both : random_.one_in(2) ? Thread::first : Thread::second;
        }
        const bool in_a_row = random_.one_in(2);
        const bool is_near_end = random_.one_in(4);
        Offset next = random_.below(20);
        for (int rank = 0; rank < program_.ranks; ++rank) {
            Part& part = step.parts[rank];
            part.layout = random_.one_in(3) ? layout() : Layout();
            part.count =
                part.layout.empty() ? random_.pick({0, 1, 2, 5, 16, 37, 150}) : random_.pick({1, 1, 2, 3});
            if (step.pointer == Pointer::explicit_offset) {
                const Offset from =
                    is_near_end ? std::max<Offset>(model_.end_for(rank) - 30, 0) : model_.start_for(rank);
                part.offset = from + (in_a_row ? next : random_.below(40));
                next +=
                    map_of(part.layout).size() * part.count * (has_views() ? 1 : width_of(program_.element)) +
                    random_.pick({0, 0, 3});
            }
        }
    }

    bool has_views() const {
        return std::any_of(program_.steps.begin(), program_.steps.end(),
                           [](const Step& step) { return step.act == Act::set_view; });
    }

    explore::Random& random_;
    const explore::Avoidance& avoidance_;
    Program program_;
    Model model_;
    int deepest_ = random_.pick({0, 1, 1, 2, 3});
    bool converts_ = random_.one_in(6);
    bool joins_ = random_.one_in(2);
};

}  // namespace

Program generate(std::uint64_t seed, std::uint64_t number, int ranks, const explore::Avoidance& avoidance,
                 bool has_threads) {
    explore::Random random(seed * 0x10000019U + number * 16 + ranks);
    return Generator(random, ranks, avoidance, has_threads).run();
}

Names features_of(const Program& program) {
    Model model(program);
    Names words;
    for (const Step& step : program.steps) {
        words = words_of(model.take(step).facts);
    }
    std::sort(words.begin(), words.end());
    return words;
}

}  // namespace harness::files
