// Names a case's parameters: each needs a name_of(), or a member `name`.
#pragma once

#include <gtest/gtest.h>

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

struct ParameterName {
    template <typename Parameter>
    std::string operator()(const testing::TestParamInfo<Parameter>& info) const {
        return name_of(info.param);
    }
};

// Every rank registers its tests anew, and all of them would take a third of its start.
template <typename Parameter, typename Values>
testing::internal::ParamGenerator<Parameter> values_if_chosen(const char* topic, Values values) {
    if (is_chosen(topic)) {
        return values();
    }
    return testing::ValuesIn(std::vector<Parameter>());
}

}  // namespace harness

// Runs every CASE_P of a topic with each of these values.
#define PARAMETERS(topic, ...)                                                                        \
    INSTANTIATE_TEST_SUITE_P(                                                                         \
        , topic, (harness::values_if_chosen<topic::ParamType>(#topic, [] { return (__VA_ARGS__); })), \
        harness::ParameterName())
