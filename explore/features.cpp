#include "features.hpp"

#include <algorithm>
#include <sstream>

namespace explore {
namespace {

template <typename Choice>
const std::string& word_for(Choice choice, const Names& names) {
    return names[static_cast<int>(choice)];
}

void add_if(Names& features, bool condition, const char* word) {
    if (condition) {
        features.emplace_back(word);
    }
}

}  // namespace

Names features_of(const Window& window) {
    Names features{word_for(window.flavor, flavor_names), word_for(window.division, division_names),
                   window.element().name};
    add_if(features, window.skew != 0, "skewed");
    add_if(features, window.in_bytes, "in_bytes");
    add_if(features, window.wide, "wide");
    add_if(features, window.mixed_units, "mixed_units");
    add_if(features, window.lead != 0, "far");
    add_if(features, window.hinted, "hinted");
    add_if(features, window.peeks, "peeks");
    return features;
}

Names features_of(const Window& window, Synchronization synchronization) {
    Names features = features_of(window);
    features.push_back(word_for(synchronization, synchronization_names));
    add_if(features, synchronization == Synchronization::several_locks, "shared_lock");
    add_if(features, synchronization > Synchronization::exclusive_lock, "exclusive_lock");
    return features;
}

Names features_of(const Window& window, Synchronization synchronization, const Operation& operation) {
    Names features = features_of(window, synchronization);
    features.push_back(word_for(operation.call, call_names));
    features.push_back(word_for(operation.completion, completion_names));
    add_if(features, operation.completion == Completion::flush_local_all, "flush_local");
    add_if(features, operation.completion == Completion::late_request, "request");
    if (operation.is_atomic()) {
        features.push_back(word_for(operation.reduction, reduction_names));
    }
    const std::size_t elements = operation.at_target.places().size();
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
            features.push_back(word_for(wrapping.constructor, constructor_names));
            add_if(features, wrapping.c < 0, "backwards");
        }
    }
    return features;
}

std::set<std::string> features_of(const Program& program) {
    std::set<std::string> all;
    const auto add = [&](const Names& features) { all.insert(features.begin(), features.end()); };
    for (const Step& step : program.steps) {
        const Window& window = program.windows[step.window];
        add(step.action == Action::epoch ? features_of(window, step.synchronization) : features_of(window));
        for (const Operation& operation : step.operations) {
            add(features_of(window, step.synchronization, operation));
        }
    }
    return all;
}

Avoidance::Avoidance(const std::string& rules) {
    std::istringstream lines(rules);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream parts(line);
        std::vector<std::set<std::string>> rule;
        for (std::string part; parts >> part;) {
            std::istringstream words(part);
            rule.emplace_back();
            for (std::string word; std::getline(words, word, '|');) {
                rule.back().insert(word);
            }
        }
        if (!rule.empty()) {
            rules_.push_back(rule);
        }
    }
}

bool Avoidance::covers(const Names& features) const {
    const auto is_met = [&](const std::set<std::string>& part) {
        return std::any_of(features.begin(), features.end(),
                           [&](const std::string& word) { return part.count(word) != 0; });
    };
    return std::any_of(rules_.begin(), rules_.end(),
                       [&](const auto& rule) { return std::all_of(rule.begin(), rule.end(), is_met); });
}

}  // namespace explore
