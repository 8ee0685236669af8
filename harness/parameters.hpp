// Runs the cases of a topic once for each of its parameters, which needs a name_of() or a member `name`.
//
// GoogleTest's own TEST_P instantiates so many templates for each topic that it would double the build.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <iterator>
#include <string>
#include <tuple>
#include <vector>

#include "needs.hpp"
#include "words.hpp"

namespace harness {

template <typename Named>
auto name_of(const Named& parameter) -> decltype(std::string(parameter.name)) {
    return parameter.name;
}

template <typename... Parts>
std::string name_of(const std::tuple<Parts...>& parameters) {
    std::string name;
    std::apply([&](const Parts&... part) { ((name += '_', name += name_of(part)), ...); }, parameters);
    return name.substr(1);
}

template <typename First, typename... Others>
std::array<First, 1 + sizeof...(Others)> one_of(const First& first, const Others&... others) {
    return {first, others...};
}

template <typename List>
using ValueIn = std::decay_t<decltype(*std::begin(std::declval<const List&>()))>;

// Every way to take one value from each list. The last list's changes fastest.
template <typename... Lists>
std::vector<std::tuple<ValueIn<Lists>...>> combined(const Lists&... lists) {
    std::vector<std::tuple<ValueIn<Lists>...>> all;
    const std::size_t ways = (std::size(lists) * ...);
    for (std::size_t way = 0; way < ways; ++way) {
        std::size_t run = ways;
        const auto place_among = [&](std::size_t values) { return way / (run /= values) % values; };
        all.push_back({lists[place_among(std::size(lists))]...});
    }
    return all;
}

template <typename List>
NamedParameters with_names(const List& values) {
    NamedParameters named;
    for (const auto& value : values) {
        named.emplace_back(name_of(value), &value);
    }
    return named;
}

}  // namespace harness

// Takes a list, as one_of() and combined() give them.
#define TOPIC(topic, ...)                                   \
    const auto& topic##_values() {                          \
        static const auto& values = (__VA_ARGS__);          \
        return values;                                      \
    }                                                       \
    const harness::Topic topic##_topic {                    \
#topic, [] { return with_names(topic##_values()); } \
    }

// The body has one of its topic's values as parameter().
#define CASE_P(topic, name, needs)                                                                         \
    DECLARE_NEEDS(topic, name, needs);                                                                     \
    struct topic##_##name : testing::Test {                                                                \
        using Value = harness::ValueIn<decltype(topic##_values())>;                                        \
        static const Value& parameter() { return *static_cast<const Value*>(harness::current_parameter); } \
        static testing::Test* new_case() { return new topic##_##name; }                                    \
        void TestBody() override;                                                                          \
    };                                                                                                     \
    [[maybe_unused]] static const bool topic##_##name##_added =                                            \
        harness::add_to_topic(topic##_topic, #name, __FILE__, topic##_##name::new_case);                   \
    void topic##_##name::TestBody()
