#include "elements.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "facts.hpp"
#include "journal.hpp"

namespace harness {
namespace {

// What is no whole number equals nothing that the model has.
template <typename Number>
std::int64_t whole(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
        return std::abs(number) < 9e18 && std::floor(number) == number ? static_cast<std::int64_t>(number)
                                                                       : INT64_MIN;
    } else {
        return static_cast<std::int64_t>(number);  // NOLINT(bugprone-signed-char-misuse)
    }
}

template <typename Number>
void store_as(void* place, std::int64_t value) {
    const auto number = static_cast<Number>(value);
    std::memcpy(place, &number, sizeof number);
}

template <typename Number>
std::int64_t load_as(const void* place) {
    Number number{};
    std::memcpy(&number, place, sizeof number);
    return whole(number);
}

template <typename Number>
ElementType single(const char* name, MPI_Datatype handle, const std::string& in_c, TypeGroup group) {
    using Stored = std::conditional_t<std::is_same_v<Number, bool>, std::uint8_t, Number>;
    const auto store = [](void* place, Value value) { store_as<Stored>(place, value.first); };
    const auto load = [](const void* place) { return Value{load_as<Stored>(place)}; };
    const int bits = std::is_floating_point_v<Number> ? 64 : 8 * sizeof(Number);
    return {word_for(name), handle, in_c == "bool" ? "_Bool" : in_c,
            group,          bits,   std::is_signed_v<Number>,
            sizeof(Number), store,  load};
}

template <typename First, typename Second>
ElementType twofold(const char* name, MPI_Datatype handle, const char* members, TypeGroup group) {
    constexpr std::size_t second = std::max(sizeof(First), alignof(Second));
    ElementType type = single<First>(name, handle, text("struct { ", members, " }"), group);
    type.extent = sizeof(std::pair<First, Second>);
    type.store = [](void* place, Value value) {
        store_as<First>(place, value.first);
        store_as<Second>(static_cast<char*>(place) + second, value.second);
    };
    type.load = [](const void* place) {
        return Value{load_as<First>(place), load_as<Second>(static_cast<const char*>(place) + second)};
    };
    return type;
}

}  // namespace

#define ONE(group, handle, type) single<type>(#handle, handle, #type, TypeGroup::group)
#define TWO(group, handle, one, other) \
    twofold<one, other>(#handle, handle, #one " first; " #other " second;", TypeGroup::group)

// MPI_LOGICAL is left out, since C cannot know what a Fortran compiler takes for true.
const std::vector<ElementType>& element_types() {
    // clang-format off
    static const std::vector<ElementType> types{
        ONE(integer, MPI_INT, int), ONE(integer, MPI_UNSIGNED, unsigned),
        ONE(integer, MPI_INT64_T, int64_t), ONE(integer, MPI_UINT64_T, uint64_t),
        ONE(integer, MPI_UNSIGNED_LONG, unsigned long),
        ONE(integer, MPI_SHORT, short), ONE(integer, MPI_UINT16_T, uint16_t),
        ONE(integer, MPI_INT8_T, int8_t), ONE(integer, MPI_UINT8_T, uint8_t),
        ONE(address, MPI_OFFSET, MPI_Offset), ONE(address, MPI_AINT, MPI_Aint), ONE(address, MPI_COUNT, MPI_Count),
        ONE(floating, MPI_FLOAT, float), ONE(floating, MPI_DOUBLE, double), ONE(floating, MPI_LONG_DOUBLE, long double),
        TWO(complex, MPI_C_FLOAT_COMPLEX, float, float), TWO(complex, MPI_C_DOUBLE_COMPLEX, double, double),
        ONE(logical, MPI_C_BOOL, bool), ONE(byte, MPI_BYTE, unsigned char),
        TWO(pair, MPI_2INT, int, int), TWO(pair, MPI_FLOAT_INT, float, int),
        TWO(pair, MPI_DOUBLE_INT, double, int), TWO(pair, MPI_SHORT_INT, short, int),
        ONE(integer, MPI_UNSIGNED_SHORT, unsigned short), ONE(integer, MPI_LONG_LONG, long long),
        TWO(complex, MPI_C_LONG_DOUBLE_COMPLEX, long double, long double),
        TWO(pair, MPI_LONG_DOUBLE_INT, long double, int),

        ONE(integer, MPI_SIGNED_CHAR, signed char), ONE(integer, MPI_UNSIGNED_CHAR, unsigned char),
        ONE(integer, MPI_INT16_T, int16_t), ONE(integer, MPI_INT32_T, int32_t), ONE(integer, MPI_UINT32_T, uint32_t),
        ONE(integer, MPI_LONG, long), ONE(integer, MPI_UNSIGNED_LONG_LONG, unsigned long long),
        TWO(pair, MPI_LONG_INT, long, int),
        ONE(logical, MPI_CXX_BOOL, bool), ONE(byte, MPI_WCHAR, wchar_t),
        TWO(complex, MPI_CXX_FLOAT_COMPLEX, float, float), TWO(complex, MPI_CXX_DOUBLE_COMPLEX, double, double),
        ONE(address, MPI_INTEGER, int), ONE(floating, MPI_REAL, float), ONE(floating, MPI_DOUBLE_PRECISION, double),
        TWO(complex, MPI_COMPLEX, float, float), TWO(complex, MPI_DOUBLE_COMPLEX, double, double),
// An Open MPI without Fortran has the handles of its pairs, but no operation on them.
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)
        ONE(address, MPI_INTEGER1, int8_t), ONE(address, MPI_INTEGER2, int16_t),
        ONE(address, MPI_INTEGER4, int32_t), ONE(address, MPI_INTEGER8, int64_t),
        TWO(pair, MPI_2INTEGER, int, int), TWO(pair, MPI_2REAL, float, float),
        TWO(pair, MPI_2DOUBLE_PRECISION, double, double),
#endif
    };
    // clang-format on
    return types;
}

#undef ONE
#undef TWO

const ElementType* element_named(const std::string& name) {
    const auto is_it = [&](const ElementType& type) { return type.name == name; };
    const auto found = std::find_if(element_types().begin(), element_types().end(), is_it);
    return found != element_types().end() ? &*found : nullptr;
}

std::int64_t wrapped(const ElementType& type, std::uint64_t number) {
    const int spare = 64 - type.bits;
    return type.is_signed ? static_cast<std::int64_t>(number << spare) >> spare
                          : static_cast<std::int64_t>(number << spare >> spare);
}

bool is_integral(const ElementType& type) {
    return type.group == TypeGroup::integer || type.group == TypeGroup::address ||
           type.group == TypeGroup::byte;
}

bool can_swap(const ElementType& type) { return is_integral(type) || type.group == TypeGroup::logical; }

bool can_reduce(const ElementType& type, Reduction reduction) {
    const bool is_ordered = type.group == TypeGroup::integer || type.group == TypeGroup::address ||
                            type.group == TypeGroup::floating;
    switch (reduction) {
        case Reduction::replace:
        case Reduction::no_op:
            return true;
        case Reduction::sum:
        case Reduction::prod:
            return is_ordered || type.group == TypeGroup::complex;
        case Reduction::max:
        case Reduction::min:
            return is_ordered;
        case Reduction::land:
        case Reduction::lor:
        case Reduction::lxor:
            return type.group == TypeGroup::integer || type.group == TypeGroup::logical;
        case Reduction::maxloc:
        case Reduction::minloc:
            return type.group == TypeGroup::pair;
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
            return type.group != TypeGroup::complex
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

std::string literal(const ElementType& type, Value value) {
    const bool is_whole = value.first != INT64_MIN || is_integral(type);
    const std::string first = !is_whole ? "no whole number"
                              : type.is_signed
                                  ? std::to_string(value.first)
                                  : std::to_string(static_cast<std::uint64_t>(value.first)) + 'u';
    return type.has_second() ? '{' + first + ", " + std::to_string(value.second) + '}' : first;
}

}  // namespace harness
