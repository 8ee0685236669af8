#include "values.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace explore {
namespace {

// What is no whole number equals nothing that the model has.
template <typename Number>
std::int64_t whole(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
        return std::abs(number) < 1e15 && std::floor(number) == number ? static_cast<std::int64_t>(number)
                                                                       : INT64_MIN;
    } else {
        return static_cast<std::int64_t>(number);  // NOLINT(bugprone-signed-char-misuse)
    }
}

template <typename First, typename Second = void>
ElementType type_of(const char* name, const char* in_c, Group group) {
    using Cell = std::conditional_t<std::is_void_v<Second>, std::pair<First, char>, std::pair<First, Second>>;
    const auto store = [](void* place, Value value) {
        *static_cast<First*>(place) = static_cast<First>(value.first);
        if constexpr (!std::is_void_v<Second>) {
            static_cast<Cell*>(place)->second = static_cast<Second>(value.second);
        }
    };
    const auto load = [](const void* place) {
        Value value{whole(*static_cast<const First*>(place))};
        if constexpr (!std::is_void_v<Second>) {
            value.second = whole(static_cast<const Cell*>(place)->second);
        }
        return value;
    };
    const int bits = std::is_floating_point_v<First> ? 64 : 8 * sizeof(First);
    const int extent = std::is_void_v<Second> ? sizeof(First) : sizeof(Cell);
    return {name, in_c, group, bits, std::is_signed_v<First>, extent, store, load};
}

std::int64_t wrapped(const ElementType& type, std::uint64_t number) {
    const int spare = 64 - type.bits;
    return type.is_signed ? static_cast<std::int64_t>(number << spare) >> spare
                          : static_cast<std::int64_t>(number << spare >> spare);
}

}  // namespace

const std::vector<ElementType>& element_types() {
    static const std::vector<ElementType> types{
        type_of<int>("int", "int", Group::integer),
        type_of<unsigned>("unsigned", "unsigned", Group::integer),
        type_of<std::int64_t>("int64_t", "int64_t", Group::integer),
        type_of<std::uint64_t>("uint64_t", "uint64_t", Group::integer),
        type_of<unsigned long>("unsigned_long", "unsigned long", Group::integer),
        type_of<short>("short", "short", Group::integer),
        type_of<std::uint16_t>("uint16_t", "uint16_t", Group::integer),
        type_of<std::int8_t>("int8_t", "int8_t", Group::integer),
        type_of<std::uint8_t>("uint8_t", "uint8_t", Group::integer),
        type_of<long long>("offset", "MPI_Offset", Group::address),
        type_of<std::ptrdiff_t>("aint", "MPI_Aint", Group::address),
        type_of<long long>("count", "MPI_Count", Group::address),
        type_of<float>("float", "float", Group::floating),
        type_of<double>("double", "double", Group::floating),
        type_of<long double>("long_double", "long double", Group::floating),
        type_of<float, float>("c_float_complex", "struct { float first, second; }", Group::complex),
        type_of<double, double>("c_double_complex", "struct { double first, second; }", Group::complex),
        type_of<std::uint8_t>("c_bool", "_Bool", Group::logical),
        type_of<std::uint8_t>("byte", "unsigned char", Group::byte),
        type_of<int, int>("2int", "struct { int first, second; }", Group::pair),
        type_of<float, int>("float_int", "struct { float first; int second; }", Group::pair),
        type_of<double, int>("double_int", "struct { double first; int second; }", Group::pair),
        type_of<short, int>("short_int", "struct { short first; int second; }", Group::pair),
        type_of<unsigned short>("unsigned_short", "unsigned short", Group::integer),
        type_of<long long>("long_long", "long long", Group::integer),
        type_of<long double, long double>("c_long_double_complex", "struct { long double first, second; }",
                                          Group::complex),
        type_of<long double, int>("long_double_int", "struct { long double first; int second; }",
                                  Group::pair),
    };
    return types;
}

bool is_integral(const ElementType& type) {
    return type.group == Group::integer || type.group == Group::address || type.group == Group::byte;
}

bool can_swap(const ElementType& type) { return is_integral(type) || type.group == Group::logical; }

bool can_reduce(const ElementType& type, Reduction reduction) {
    const bool is_ordered =
        type.group == Group::integer || type.group == Group::address || type.group == Group::floating;
    switch (reduction) {
        case Reduction::replace:
        case Reduction::no_op:
            return true;
        case Reduction::sum:
        case Reduction::prod:
            return is_ordered || type.group == Group::complex;
        case Reduction::max:
        case Reduction::min:
            return is_ordered;
        case Reduction::land:
        case Reduction::lor:
        case Reduction::lxor:
            return type.group == Group::integer || type.group == Group::logical;
        case Reduction::maxloc:
        case Reduction::minloc:
            return type.group == Group::pair;
        default:
            return is_integral(type);
    }
}

Value reduced(const ElementType& type, Reduction reduction, Value old, Value operand) {
    const auto left = static_cast<std::uint64_t>(old.first);
    const auto right = static_cast<std::uint64_t>(operand.first);
    const bool is_less = type.is_signed ? old.first < operand.first : left < right;
    switch (reduction) {
        case Reduction::replace:
            return operand;
        case Reduction::no_op:
            return old;
        case Reduction::sum:
            return {wrapped(type, left + right), old.second + operand.second};
        case Reduction::prod:
            return type.group != Group::complex
                       ? Value{wrapped(type, left * right)}
                       : Value{old.first * operand.first - old.second * operand.second,
                               old.first * operand.second + old.second * operand.first};
        case Reduction::land:
            return {left != 0 && right != 0 ? 1 : 0};
        case Reduction::lor:
            return {left != 0 || right != 0 ? 1 : 0};
        case Reduction::lxor:
            return {(left != 0) != (right != 0) ? 1 : 0};
        case Reduction::band:
            return {wrapped(type, left & right)};
        case Reduction::bor:
            return {wrapped(type, left | right)};
        case Reduction::bxor:
            return {wrapped(type, left ^ right)};
        default:
            if (left == right) {
                return {old.first, std::min(old.second, operand.second)};
            }
            return is_less == (reduction == Reduction::max || reduction == Reduction::maxloc) ? operand : old;
    }
}

Value value_at(const ElementType& type, bool wide, int seed, int index) {
    const std::uint64_t number = 37 * static_cast<std::uint64_t>(seed) + index + 1;
    if (wide) {
        return {wrapped(type, number * 0x9e3779b97f4a7c15U >> (64 - type.bits))};
    }
    const bool has_second = type.group == Group::pair || type.group == Group::complex;
    const std::int64_t range = type.group == Group::logical ? 2
                               : type.group == Group::pair  ? 7
                               : type.bits == 8             ? (type.is_signed ? 5 : 251)
                               : type.bits == 16            ? 499
                                                            : 9973;
    const auto plain =
        static_cast<std::int64_t>(number * (type.group == Group::logical ? number / 3 : 1) % range);
    return {plain - (type.is_signed ? range / 2 : 0),
            has_second ? static_cast<std::int64_t>(number % 9973) : 0};
}

Value unit_at(const ElementType& type, int seed, int index) {
    const int choice = (seed + index) % 3;
    return choice == 2 && type.group == Group::complex ? Value{0, 1} : Value{choice == 0 ? 1 : -1};
}

std::string literal(const ElementType& type, Value value) {
    const bool is_whole = value.first != INT64_MIN || is_integral(type);
    const std::string first = !is_whole ? "no whole number"
                              : type.is_signed
                                  ? std::to_string(value.first)
                                  : std::to_string(static_cast<std::uint64_t>(value.first)) + 'u';
    const bool has_second = type.group == Group::pair || type.group == Group::complex;
    return has_second ? '{' + first + ", " + std::to_string(value.second) + '}' : first;
}

}  // namespace explore
