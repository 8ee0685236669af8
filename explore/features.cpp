#include "features.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace explore {
namespace {

void add_if(Names& features, bool condition, const char* word) {
    if (condition) {
        features.emplace_back(word);
    }
}

// The features of each step, and of each operation.
std::vector<Names> parts_of(const Program& program) {
    std::vector<Names> parts;
    for (const Step& step : program.steps) {
        const Window& window = program.windows[step.window];
        parts.push_back(step.action == Action::epoch ? features_of(window, step) : features_of(window));
        for (const Operation& operation : step.operations) {
            parts.push_back(features_of(window, step, operation));
        }
    }
    return parts;
}

}  // namespace

Names features_of(const Window& window) {
    Names features{name_in(flavor_names, window.flavor), name_in(division_names, window.division),
                   window.element().name};
    features.reserve(24);
    add_if(features, window.skew != 0, "skewed");
    add_if(features, window.in_bytes, "in_bytes");
    add_if(features, window.wide, "wide");
    add_if(features, window.mixed_units, "mixed_units");
    add_if(features, window.lead != 0, "far");
    add_if(features, window.hinted, "hinted");
    add_if(features, window.peeks, "peeks");
    add_if(features, window.fewer != 0, "uneven");
    add_if(features, window.fewer == window.cells && window.lead == 0, "empty_part");
    add_if(features, window.split != 0, "split");
    add_if(features, window.queries_null, "queries_null");
    add_if(features, window.threads, "threads");
    add_if(features, window.division >= Division::head, "outsiders");
    return features;
}

Names features_of(const Window& window, const Step& epoch) {
    const Synchronization synchronization = epoch.synchronization;
    Names features = features_of(window);
    add_if(features, epoch.overlaps, "overlapping_epochs");
    add_if(features, epoch.busy, "busy");
    features.push_back(name_in(synchronization_names, synchronization));
    add_if(features, synchronization == Synchronization::several_locks, "shared_lock");
    add_if(features, synchronization > Synchronization::exclusive_lock, "exclusive_lock");
    return features;
}

Names features_of(const Window& window, const Step& epoch, const Operation& operation) {
    Names features = features_of(window, epoch);
    features.push_back(name_in(call_names, operation.call));
    features.push_back(name_in(completion_names, operation.completion));
    add_if(features, operation.completion == Completion::flush_local_all, "flush_local");
    add_if(features, operation.completion == Completion::late_request, "request");
    if (operation.is_atomic()) {
        features.push_back(name_in(reduction_names, operation.reduction));
    }
    const std::vector<int> places = operation.at_target.places();
    const std::size_t elements = places.size();
    const auto is_behind_split = [&](int place) { return operation.displacement + place >= window.split; };
    add_if(features, !is_behind_split(0) && std::any_of(places.begin(), places.end(), is_behind_split),
           "across_regions");
    add_if(features, operation.thread != 0, "second_thread");
    add_if(features, operation.origin == operation.target, "on_self");
    add_if(features, operation.target == null_target, "null_target");
    add_if(features, elements == 0, "empty");
    add_if(features, elements > 1, "several");
    add_if(features, elements > 32, "long");
    add_if(features, elements > 1000, "huge");
    for (const auto& [layout, word] : {std::pair{&operation.at_origin, "derived_origin"},
                                       {&operation.at_target, "derived_target"},
                                       {&operation.at_result, "derived_result"}}) {
        add_if(features, !layout->wrappings.empty(), word);
        for (const Wrapping& wrapping : layout->wrappings) {
            features.push_back(name_in(constructor_names, wrapping.constructor));
            add_if(features, wrapping.c < 0, "backwards");
        }
    }
    return features;
}

std::set<std::string> features_of(const Program& program) {
    std::set<std::string> all;
    for (const Names& part : parts_of(program)) {
        all.insert(part.begin(), part.end());
    }
    return all;
}

Names features_of_one_part(const Program& program) {
    Names most;
    for (const Names& part : parts_of(program)) {
        most = part.size() > most.size() ? part : most;
    }
    return most;
}

Avoidance::Avoidance(const std::string& rules) {
    std::istringstream lines(rules);
    std::size_t next_part = 0;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream parts(line);
        for (std::string part; parts >> part; ++next_part) {
            std::istringstream words(part);
            for (std::string word; std::getline(words, word, '|');) {
                parts_with_[word].push_back(next_part);
            }
        }
        if (next_part != (ends_.empty() ? 0 : ends_.back())) {
            ends_.push_back(next_part);
        }
    }
}

bool Avoidance::covers(const Names& features) const {
    std::vector<char> is_met(ends_.empty() ? 0 : ends_.back());
    for (const std::string& word : features) {
        if (const auto parts = parts_with_.find(word); parts != parts_with_.end()) {
            for (const std::size_t part : parts->second) {
                is_met[part] = 1;
            }
        }
    }
    std::size_t start = 0;
    return std::any_of(ends_.begin(), ends_.end(), [&](std::size_t end) {
        return std::all_of(is_met.data() + std::exchange(start, end), is_met.data() + end,
                           [](char met) { return met != 0; });
    });
}

}  // namespace explore
