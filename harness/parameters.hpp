// Names a case's parameters: each needs a name_of(), or a member `name`.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>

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

}  // namespace harness

// Runs every CASE_P of a topic with each of these values.
#define PARAMETERS(topic, ...) INSTANTIATE_TEST_SUITE_P(, topic, (__VA_ARGS__), harness::ParameterName())
