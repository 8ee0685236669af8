#include "shrinker.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace explore {
namespace {

class Simplifier {
public:
    explicit Simplifier(const Program& program) : program_(program), known_{as_text(program)} {}

    std::vector<Program> all() {
        drop_windows();
        for_each_epoch(&Simplifier::keep_little);
        for_each_epoch(&Simplifier::drop_from_epoch);
        propose([](Program& program) { program.shake = 0; });
        for_each_epoch(&Simplifier::simplify_epoch);
        for (std::size_t number = 0; number < program_.windows.size(); ++number) {
            simplify_window(number);
        }
        return std::move(found_);
    }

private:
    template <typename Change>
    void propose(Change change) {
        Program candidate = program_;
        try {
            change(candidate);
        } catch (const std::invalid_argument&) {  // It has left a datatype without a valid extent.
            return;
        }
        const Step* before = nullptr;
        for (Step& step : candidate.steps) {  // An epoch may have lost the one that it overlapped.
            step.overlaps = step.overlaps && before != nullptr && before->action == Action::epoch &&
                            before->window != step.window;
            before = &step;
        }
        if (known_.insert(as_text(candidate)).second) {
            found_.push_back(std::move(candidate));
        }
    }

    template <typename Item, typename Condition>
    static void erase_if(std::vector<Item>& items, Condition condition) {
        items.erase(std::remove_if(items.begin(), items.end(), condition), items.end());
    }

    void for_each_epoch(void (Simplifier::*simplify)(std::size_t)) {
        for (std::size_t place = 0; place < program_.steps.size(); ++place) {
            if (program_.steps[place].action == Action::epoch) {
                (this->*simplify)(place);
            }
        }
    }

    void drop_windows() {
        for (int number = 0;
             program_.windows.size() > 1 && number < static_cast<int>(program_.windows.size()); ++number) {
            propose([&](Program& program) {
                program.windows.erase(program.windows.begin() + number);
                erase_if(program.steps, [&](const Step& step) { return step.window == number; });
                for (Step& step : program.steps) {
                    step.window -= step.window > number ? 1 : 0;
                }
            });
        }
        propose([](Program& program) {
            erase_if(program.steps, [](const Step& step) { return step.action == Action::epoch; });
        });
    }

    // A step that succeeds may cost a launch, so these come first: one operation alone, in one epoch.
    void keep_little(std::size_t place) {
        for (const Operation& operation : program_.steps[place].operations) {
            propose([&](Program& program) {
                for (Step& step : program.steps) {
                    step.operations.clear();
                }
                program.steps[place].operations = {operation};
                erase_if(program.steps, [](const Step& step) {
                    return step.action == Action::epoch && step.operations.empty();
                });
            });
        }
    }

    void drop_from_epoch(std::size_t place) {
        propose(
            [&](Program& program) { program.steps.erase(program.steps.begin() + static_cast<long>(place)); });
        const auto count = static_cast<long>(program_.steps[place].operations.size());
        for (long length = count; length > 0; length /= 2) {
            for (long start = 0; start + length <= count; start += length) {
                propose([&](Program& program) {
                    std::vector<Operation>& operations = program.steps[place].operations;
                    operations.erase(operations.begin() + start, operations.begin() + start + length);
                });
            }
        }
    }

    void simplify_epoch(std::size_t place) {
        const Step& epoch = program_.steps[place];
        for (const Synchronization kind :
             {Synchronization::fence, Synchronization::post, Synchronization::lock_all,
              Synchronization::shared_lock, Synchronization::exclusive_lock}) {
            propose([&](Program& program) {
                program.steps[place].synchronization = std::min(kind, epoch.synchronization);
            });
        }
        for (bool Step::*flag : {&Step::overlaps, &Step::busy}) {
            propose([&](Program& program) { program.steps[place].*flag = false; });
        }
        for (std::size_t index = 0; index < epoch.operations.size(); ++index) {
            simplify_operation(place, index);
        }
    }

    void simplify_operation(std::size_t place, std::size_t index) {
        const Operation& original = program_.steps[place].operations[index];
        const auto change = [&](auto edit) {
            propose([&](Program& program) { edit(program.steps[place].operations[index]); });
        };
        const int elements = static_cast<int>(original.at_target.places().size());
        const auto flatten = [](Operation& operation, int count) {
            operation.at_target = {count, {}};
            operation.at_origin = {operation.writes() ? count : 1, {}};
            operation.at_result = {operation.fetches() ? count : 1, {}};
        };
        for (const int count : {std::min(elements, 1), elements / 2 + elements % 2, elements}) {
            change([&](Operation& operation) { flatten(operation, count); });
        }
        change([](Operation& operation) { operation.completion = Completion::at_close; });
        for (const Completion simpler : {Completion::flush, Completion::flush_local, Completion::request}) {
            change([&](Operation& operation) {
                operation.completion = std::min(operation.completion, simpler);
            });
        }
        change([](Operation& operation) { operation.displacement = 0; });
        change([](Operation& operation) { operation.thread = 0; });
        for (const Call call : {Call::put, Call::get, Call::accumulate, Call::get_accumulate}) {
            change([&](Operation& operation) {
                operation.call = std::min(call, original.call);
                operation.reduction = operation.is_atomic() ? operation.reduction : Reduction::replace;
                operation.at_origin = operation.writes() ? operation.at_origin : Layout{};
                operation.at_result = operation.fetches() ? operation.at_result : Layout{};
            });
        }
        change([](Operation& operation) {
            operation.reduction = std::min(operation.reduction, Reduction::sum);
        });
        if (original.target == null_target) {
            change([&](Operation& operation) { operation.target = (operation.origin ^ 1) % program_.ranks; });
        }
        if (original.origin == original.target) {
            change([&](Operation& operation) { operation.origin = (operation.origin ^ 1) % program_.ranks; });
        }
        for (Layout Operation::*side :
             {&Operation::at_origin, &Operation::at_target, &Operation::at_result}) {
            const std::vector<Wrapping>& wrappings = (original.*side).wrappings;
            for (std::size_t dropped = 0; dropped < wrappings.size(); ++dropped) {
                change([&](Operation& operation) { operation.*side = {elements, {}}; });
                change([&](Operation& operation) { drop_wrapping(operation, side, dropped); });
            }
            if (!wrappings.empty() && (original.*side).count > 1) {
                change([&](Operation& operation) { --(operation.*side).count, follow(operation, side); });
            }
        }
    }

    static void drop_wrapping(Operation& operation, Layout Operation::*side, std::size_t dropped) {
        std::vector<Wrapping>& wrappings = (operation.*side).wrappings;
        wrappings.erase(wrappings.begin() + static_cast<long>(dropped));
        follow(operation, side);
    }

    // The plain sides take the size that this one now has.
    static void follow(Operation& operation, Layout Operation::*side) {
        const int elements = static_cast<int>((operation.*side).places().size());
        for (const auto& [layout, is_used] : {std::pair{&operation.at_origin, operation.writes()},
                                              {&operation.at_target, true},
                                              {&operation.at_result, operation.fetches()}}) {
            layout->count = is_used && layout->wrappings.empty() ? elements : layout->count;
        }
    }

    void simplify_window(std::size_t number) {
        const auto change = [&](auto edit) {
            propose([&](Program& program) {
                edit(program.windows[number]);
                program.windows[number].threads = program_.windows[number].threads;  // The launch has them.
            });
        };
        change([](Window& window) { window.division = Division::world; });
        change([](Window& window) { window = {window.division, window.flavor, 0, window.cells}; });
        change([](Window& window) { window = {window.division, window.flavor, window.type, window.cells}; });
        for (int Window::*count : {&Window::skew, &Window::lead, &Window::fewer, &Window::split}) {
            change([&](Window& window) { window.*count = 0; });
        }
        for (bool Window::*flag : {&Window::in_bytes, &Window::wide, &Window::mixed_units, &Window::hinted,
                                   &Window::peeks, &Window::queries_null}) {
            change([&](Window& window) { window.*flag = false; });
        }
        change([](Window& window) { window.type = 0; });
        change([](Window& window) { window.flavor = Flavor::allocate; });
        change([](Window& window) { window.flavor = std::min(window.flavor, Flavor::create); });
        for (int cells = 1; cells < program_.windows[number].cells; cells *= 2) {
            change([&](Window& window) { window.cells = cells; });
        }
    }

    const Program& program_;
    std::set<std::string> known_;
    std::vector<Program> found_;
};

}  // namespace

std::vector<Program> simplifications_of(const Program& program) { return Simplifier(program).all(); }

}  // namespace explore
