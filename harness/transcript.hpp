// The interpreters make their MPI calls through CALL and TRIED. While a transcript is taken they make none,
// and each is written down in C. So a standalone program makes the very calls that showed its failure.
#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include "outcomes.hpp"

namespace harness {

// A C program in which each rank does what `run` has written for it, until some rank sets `wrong`, or for so
// many rounds, or for five seconds, since a round can take a hundred times as long on busy cores. Its
// statements may use `rank`, and `turn` for the number of the round.
std::string transcript_of(int ranks, int rounds, bool has_threads, const std::function<void(int rank)>& run);

bool is_transcribing();

// These do nothing unless a transcript is being taken.
void write_statement(const std::string& statement);
void start_paragraph();                      // which every rank does alike
void define(const std::string& definition);  // once, before all variables

// Gives the name of a new variable. `stem` may start with *.
std::string declare(const std::string& type, const std::string& stem, const std::string& dimension = "");

// Both start at once. Thread 0 is the caller.
void in_two_threads(const std::function<void(int thread)>& work);

// An argument, with its form in C. A number needs none.
template <typename Type>
struct Spelled {
    Type value{};
    std::string in_c{};
};

template <typename Type, typename... Pieces>
Spelled<Type> spelled(Type value, const Pieces&... pieces) {
    return {value, is_transcribing() ? text(pieces...) : ""};
}

template <typename Type>
Spelled<Type*> address_of(Spelled<Type>& variable) {
    return spelled(&variable.value, '&', variable.in_c);
}

// For a call's result, which goes into a new variable.
template <typename Type>
Spelled<Type*> into(Spelled<Type>& result, const std::string& type, const char* stem) {
    result.in_c = declare(type, stem);
    return address_of(result);
}

// A library may refuse a null pointer even for an empty list.
template <typename Number>
Spelled<const Number*> list_of(const std::vector<Number>& numbers, const char* type = "int") {
    static const Number none{};
    const auto digits = [](Number number) { return number; };
    return {numbers.empty() ? &none : numbers.data(),
            is_transcribing() ? text('(', type, "[])", braced(numbers, digits)) : ""};
}

inline Spelled<const char*> quoted(const char* word) { return spelled(word, '"', word, '"'); }

template <typename Type>
Type value_of(const Spelled<Type>& argument) {
    return argument.value;
}

template <typename Number, typename = std::enable_if_t<std::is_integral_v<Number>>>
Number value_of(Number number) {
    return number;
}

template <typename Argument>
std::string spelling_of(const Argument& argument) {
    if constexpr (std::is_integral_v<Argument>) {
        return std::to_string(argument);
    } else if constexpr (std::is_integral_v<decltype(argument.value)>) {
        return argument.in_c.empty() ? std::to_string(argument.value) : argument.in_c;
    } else {
        return argument.in_c;
    }
}

void write_call(const char* name, const std::vector<std::string>& arguments);

template <typename Function, typename... Arguments>
int try_call(const char* name, Function function, const Arguments&... arguments) {
    if (is_transcribing()) {
        write_call(name, {spelling_of(arguments)...});
        return MPI_SUCCESS;
    }
    const CallStep step(name);
    return function(value_of(arguments)...);
}

}  // namespace harness

#define SPELLED(constant) harness::spelled(+(constant), #constant)

// As RETURNED and CHECKED, for a function and its arguments.
#define TRIED(function, ...) \
    harness::try_call(       \
        #function, [](auto... values) { return function(values...); }, __VA_ARGS__)
#define CALL(function, ...) harness::require_success(#function, TRIED(function, __VA_ARGS__))
