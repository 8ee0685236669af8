// Each program draws from a small random subset of the features, so that rare combinations come up.
#include "generator.hpp"

#include <algorithm>
#include <optional>

#include "claims.hpp"
#include "random_layouts.hpp"

namespace explore {
namespace {

constexpr int attempts = 12;
constexpr int cheap_count = 4000;  // Longer ones are drawn so rarely that they take no more of the time.

// Libraries change their ways at round sizes.
const std::vector<int>& round_counts() {
    static const std::vector<int> counts = [] {
        std::vector<int> all;
        for (int power = 32; power <= 65536; power *= 2) {
            all.insert(all.end(), {power - 1, power, power + 1});
        }
        for (int power = 100; power <= 10000; power *= 10) {
            all.insert(all.end(), {power, 2 * power, 5 * power});
        }
        return all;
    }();
    return counts;
}

class Generator {
public:
    Generator(std::uint64_t seed, int ranks, const Avoidance& avoidance, Extras extras)
        : random_(seed), avoidance_(avoidance), extras_(extras) {
        program_.ranks = ranks;
        program_.shake = random_.one_in(ranks > 2 ? 6 : 80) ? random_.between(1, 9999) : 0;
    }

    Program build() {
        const int windows = round_count_ < cheap_count && random_.one_in(3) ? random_.between(2, 3) : 1;
        for (int round = 0; operations_ < usual_operations && round < 3 * attempts; ++round) {
            if (static_cast<int>(program_.windows.size()) < windows && (live_.empty() || random_.one_in(2))) {
                make_window();
            } else if (live_.size() > 1 && random_.one_in(6)) {
                free_window();
            } else if (!live_.empty()) {
                add_epoch(random_.pick(live_));
            }
        }
        while (!live_.empty()) {
            free_window();
        }
        return program_;
    }

private:
    std::vector<int> some_of(const Names& names, int most) {
        std::vector<int> choices(random_.between(1, most));
        std::generate(choices.begin(), choices.end(), [&] { return random_.below(names.size()); });
        return choices;
    }

    int any_round_count() {
        const int count = random_.pick(round_counts());
        return random_.one_in(8) && random_.below(count) < cheap_count ? count : 0;
    }

    template <typename... Subject>
    bool is_avoided(const Subject&... subject) const {
        return !avoidance_.is_empty() && avoidance_.covers(features_of(subject...));
    }

    void make_window() {
        Window window;
        window.division = static_cast<Division>(random_.one_in(2) ? 0 : random_.below(division_names.size()));
        if (window.division >= Division::head && program_.ranks < 3) {
            window.division = Division::world;
        }
        window.threads = extras_.threads;
        window.flavor = static_cast<Flavor>(random_.below(flavor_names.size()));
        // The type matters little to a long transfer, and narrow ones are quick.
        window.type = random_.one_in(round_count_ != 0 ? 2 : 8) ? 0 : random_.below(harness::explored_types);
        if (round_count_ != 0) {
            window.cells = round_count_ * (round_count_ < cheap_count ? random_.between(1, 3) : 1) +
                           random_.between(8, 64);
        } else {
            window.cells = random_.one_in(24) ? random_.between(200, 1200) : random_.between(8, 64);
        }
        window.skew = window.brings_memory() && random_.one_in(2) ? random_.between(1, 7) : 0;
        window.in_bytes = window.flavor != Flavor::dynamic && random_.one_in(4);
        window.mixed_units = window.flavor != Flavor::dynamic && random_.one_in(6);
        window.wide = is_integral(window.element()) && random_.one_in(2);
        window.hinted = random_.one_in(6);
        if (random_.one_in(16)) {
            // A library may clear the whole window, so the largest edge is rare.
            const int edge = (random_.one_in(10) ? 1 << 24 : random_.pick({1 << 15, 1 << 16, 1 << 18})) /
                             window.element().extent;
            window.lead = std::max(0, edge - random_.below(window.cells));
        }
        if (random_.one_in(5)) {
            window.fewer = random_.one_in(3) ? window.cells : random_.between(1, window.cells - 1);
        }
        const bool is_shared = window.flavor == Flavor::shared;
        window.peeks =
            is_shared && !window.hinted && window.lead == 0 && window.fewer == 0 && random_.one_in(2);
        window.queries_null = is_shared && random_.one_in(4);
        window.split =
            window.flavor == Flavor::dynamic && random_.one_in(4) ? random_.between(1, window.cells - 1) : 0;
        window.skew = window.split != 0 ? 0 : window.skew;
        if (!is_avoided(window)) {
            live_.push_back(static_cast<int>(program_.windows.size()));
            program_.windows.push_back(window);
            program_.steps.push_back({Action::make, live_.back()});
            spent_.emplace_back();
        }
    }

    void free_window() {
        const auto chosen = live_.begin() + random_.below(live_.size());
        program_.steps.push_back({Action::free, *chosen});
        live_.erase(chosen);
    }

    Layout any_type() {
        return derives_ && random_.one_in(2) ? any_derived_type(random_, constructors_) : Layout{};
    }

    Layout type_for(std::size_t elements) {
        Layout layout = any_type();
        const std::size_t size = layout.places().size();
        return elements % size == 0 && (elements == size || elements < 200 ||
                                        elements * layout.extent() < 8 * size * cheap_count)
                   ? Layout{static_cast<int>(elements / size), layout.wrappings}
                   : Layout{static_cast<int>(elements), {}};
    }

    Reduction any_reduction(const Window& window, bool may_only_read) {
        for (int attempt = 0;; ++attempt) {
            const auto reduction = static_cast<Reduction>(
                attempt < 2 ? random_.pick(reductions_) : random_.below(reduction_names.size()));
            const bool may_overflow = window.wide && window.element().is_signed &&
                                      (reduction == Reduction::sum || reduction == Reduction::prod);
            if (can_reduce(window.element(), reduction) && !may_overflow &&
                (may_only_read || reduction != Reduction::no_op)) {
                return reduction;
            }
        }
    }

    std::optional<Operation> any_operation(const Window& window, const Step& epoch) {
        Operation operation;
        operation.call =
            static_cast<Call>(random_.one_in(8) ? random_.below(call_names.size()) : random_.pick(calls_));
        const bool is_round = round_count_ != 0 && random_.one_in(2);
        if (is_round && round_count_ > cheap_count) {  // Such programs are too few to leave calls out.
            operation.call = static_cast<Call>(random_.below(static_cast<int>(Call::fetch_and_op)));
        }
        std::vector<int> members;
        while (members.empty()) {
            operation.origin = random_.below(program_.ranks);
            members = members_of(window.division, program_.ranks, operation.origin);
        }
        operation.target = random_.pick(members);
        operation.thread =
            window.threads && admits_threads(epoch.synchronization) && !epoch.busy ? random_.below(2) : 0;
        operation.seed = random_.between(50, 999);
        if (operation.call != Call::compare_and_swap) {
            operation.reduction =
                operation.is_atomic() ? any_reduction(window, operation.fetches()) : Reduction::replace;
        } else if (!can_swap(window.element())) {
            return std::nullopt;
        }
        if (is_passive(epoch.synchronization)) {
            const auto completion = static_cast<Completion>(random_.pick(completions_));
            operation.completion =
                completion >= Completion::request && operation.is_single() ? Completion::flush : completion;
        }
        if (!operation.is_single()) {
            operation.at_target = any_type();
            const int most = operation.at_target.wrappings.empty() && window.cells > 64 && round_count_ == 0
                                 ? window.cells / 3
                                 : 4;
            operation.at_target.count = random_.one_in(40) ? 0 : random_.between(1, most);
            if (is_round) {
                const int size = static_cast<int>(Layout{1, operation.at_target.wrappings}.places().size());
                operation.at_target = round_count_ % size == 0 && round_count_ < cheap_count
                                          ? Layout{round_count_ / size, operation.at_target.wrappings}
                                          : Layout{round_count_, {}};
            }
            const std::size_t elements = operation.at_target.places().size();
            operation.at_origin = operation.writes() ? type_for(elements) : Layout{};
            operation.at_result = operation.fetches() ? type_for(elements) : Layout{};
        }
        const std::vector<int> places = operation.at_target.places();
        const int reach = places.empty() ? 0 : *std::max_element(places.begin(), places.end());
        const int room = window.cells_of(operation.target) - reach;
        if (room <= 0) {
            return std::nullopt;
        }
        operation.displacement = random_.below(room);
        if (random_.one_in(60) && is_open_for(epoch, operation.origin, epoch.operations.size()) &&
            !operation.names_its_target_in_a_flush()) {
            operation.target = null_target;
        } else if (!epoch.operations.empty() && random_.one_in(excludes(epoch.synchronization) ? 2 : 3)) {
            crowd(operation, epoch.operations[random_.below(epoch.operations.size())], window, reach);
        }
        return operation;
    }

    // Moves it onto an earlier operation's cells, to make atomics contend and flushes matter.
    void crowd(Operation& operation, const Operation& earlier, const Window& window, int reach) {
        const int room = window.cells_of(earlier.target) - reach;
        if (earlier.target == null_target || room <= 0) {
            return;
        }
        operation.target = earlier.target;
        operation.origin = random_.pick(members_of(window.division, program_.ranks, earlier.target));
        operation.displacement = std::min(earlier.displacement, room - 1);
        operation.expected = operation.call == Call::compare_and_swap && random_.one_in(2) ? earlier.seed : 0;
    }

    void add_epoch(int number) {
        const Window& window = program_.windows[number];
        const int kind =
            random_.one_in(8) ? random_.below(synchronization_names.size()) : random_.pick(synchronizations_);
        Step epoch{Action::epoch, number, static_cast<Synchronization>(kind)};
        if (const Step& before = program_.steps.back(); !excludes(epoch.synchronization)) {
            epoch.overlaps = before.action == Action::epoch && before.window != number && !before.overlaps &&
                             !before.busy && !excludes(before.synchronization) && !random_.one_in(4);
            epoch.busy = extras_.busy_rank && !epoch.overlaps && random_.one_in(12);
        }
        if (is_avoided(window, epoch)) {
            return;
        }
        Claims claims(window, epoch.synchronization, program_.ranks, spent_[number]);
        const std::size_t wanted = std::min(random_.between(1, 12), usual_operations - operations_);
        for (std::size_t attempt = 0; epoch.operations.size() < wanted && attempt < attempts + wanted;
             ++attempt) {
            const std::optional<Operation> operation = any_operation(window, epoch);
            if (operation && !is_avoided(window, epoch, *operation) && claims.take(*operation)) {
                epoch.operations.push_back(*operation);
            }
        }
        claims.close_epoch();
        operations_ += static_cast<int>(epoch.operations.size());
        program_.steps.push_back(epoch);
    }

    Random random_;
    const Avoidance& avoidance_;
    const Extras extras_;
    Program program_;
    std::vector<int> live_;
    std::vector<Spent> spent_;  // by window
    int operations_ = 0;

    const std::vector<int> calls_ = some_of(call_names, 5);
    const std::vector<int> reductions_ = some_of(reduction_names, 4);
    const std::vector<int> synchronizations_ = some_of(synchronization_names, 3);
    const std::vector<int> completions_ = some_of(completion_names, 3);
    const std::vector<int> constructors_ = some_of(constructor_names, 4);
    const bool derives_ = random_.one_in(2);
    const int round_count_ = any_round_count();  // of about half the operations; or 0
};

}  // namespace

Program generate(std::uint64_t seed, std::uint64_t number, int ranks, const Avoidance& avoidance,
                 Extras extras) {
    return Generator(Random(Random(seed).next() ^ number).next(), ranks, avoidance, extras).build();
}

}  // namespace explore
