#include "arithmetic.hpp"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>
#include <iomanip>
#include <limits>

namespace harness {
namespace {

using R = Reduction;

template <typename Value, typename Index = int>
struct Located {
    Value value;
    Index index;
};

template <typename T>
struct IsLocated : std::false_type {};
template <typename Value, typename Index>
struct IsLocated<Located<Value, Index>> : std::true_type {};

template <typename T>
Element bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T value_of(const Element& bytes) {
    T value{};
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    return value;
}

template <typename T>
std::string show(const Element& bytes) {
    if constexpr (std::is_same_v<T, bool>) {
        return std::to_string(static_cast<int>(bytes[0]));
    } else if constexpr (std::is_integral_v<T>) {
        return std::to_string(+value_of<T>(bytes));
    } else if constexpr (IsLocated<T>::value) {
        return text(std::setprecision(21), value_of<T>(bytes).value, " at ", value_of<T>(bytes).index);
    } else {
        return text(std::setprecision(21), value_of<T>(bytes));
    }
}

template <typename T>
T reduce_integers(R reduction, T a, T b) {
    const auto x = static_cast<std::uint64_t>(a);  // NOLINT(bugprone-signed-char-misuse): it wraps back
    const auto y = static_cast<std::uint64_t>(b);  // NOLINT(bugprone-signed-char-misuse)
    const std::map<R, std::uint64_t> results{{R::sum, x + y},
                                             {R::prod, x * y},
                                             {R::max, a < b ? y : x},
                                             {R::min, a < b ? x : y},
                                             {R::land, x != 0 && y != 0},
                                             {R::lor, x != 0 || y != 0},
                                             {R::lxor, (x != 0) != (y != 0)},
                                             {R::band, x & y},
                                             {R::bor, x | y},
                                             {R::bxor, x ^ y}};
    return static_cast<T>(results.at(reduction));
}

template <typename T>
Element reduce(R reduction, const Element& target, const Element& origin) {
    if (reduction == R::replace || reduction == R::no_op) {
        return reduction == R::replace ? origin : target;
    }
    const T a = value_of<T>(target);
    const T b = value_of<T>(origin);
    if constexpr (std::is_integral_v<T>) {
        return bytes_of(reduce_integers(reduction, a, b));
    } else if constexpr (IsLocated<T>::value) {
        const bool a_wins =
            a.value == b.value ? a.index < b.index : (a.value > b.value) == (reduction == R::maxloc);
        return a_wins ? target : origin;
    } else {
        if constexpr (std::is_floating_point_v<T>) {
            if (reduction == R::max || reduction == R::min) {
                return (a > b) == (reduction == R::max) ? target : origin;
            }
        }
        return bytes_of<T>(reduction == R::sum ? a + b : a * b);
    }
}

template <typename T>
std::vector<std::pair<T, T>> integer_samples(R reduction) {
    constexpr T highest = std::numeric_limits<T>::max();
    constexpr T lowest = std::numeric_limits<T>::min();
    constexpr T half = T{1} << (4 * sizeof(T));  // the first bit of the upper half
    constexpr auto top = std::is_signed_v<T> ? lowest : static_cast<T>(highest / 2 + 1);
    const auto negative = [](int value) { return static_cast<T>(std::is_signed_v<T> ? -value : value); };
    if (reduction == R::sum) {
        return {{6, 3},           {half - 1, 1}, {highest / 2, highest / 2},
                {negative(7), 2}, {top, 5},      {0, negative(1)}};
    }
    if (reduction == R::prod) {
        return {{6, 3}, {half, 3}, {highest / 3, 2}, {negative(7), 2}, {negative(4), negative(5)}, {9, 0}};
    }
    return {{6, 3}, {5, top}, {top, 5}, {half, half - 1}, {0, half}, {highest, negative(2)},
            {2, 4}, {0, 0},   {half, 0}};
}

template <typename T>
std::vector<std::pair<T, T>> typed_samples(R reduction) {
    if constexpr (std::is_same_v<T, bool>) {
        return {{false, false}, {false, true}, {true, false}, {true, true}};
    } else if constexpr (std::is_integral_v<T>) {
        return integer_samples<T>(reduction);
    } else if constexpr (IsLocated<T>::value) {
        return {{{3, 1}, {7, 2}},
                {{7, 1}, {-3, 2}},
                {{5, 70000}, {5, 4}},
                {{5, 4}, {5, 70000}},
                {{-9, 0}, {-8, -1}}};
    } else if constexpr (std::is_floating_point_v<T>) {
        const T fine = 1 + std::numeric_limits<T>::epsilon() * 4;  // lost in any narrower type
        return {{1.5, 0.25}, {-2.5, -0.5}, {-0.5, -2.5}, {-3, 2}, {fine, 1}, {1, fine}, {0x1p100, 0}};
    } else {
        return {{{1.5, 2}, {0.25, -3}}, {{0, 1}, {0, 1}}, {{-4, 0.5}, {2, 8}}};
    }
}

template <typename T>
std::vector<std::pair<Element, Element>> samples(R reduction) {
    std::vector<std::pair<Element, Element>> all;
    for (const auto& [target, origin] : typed_samples<T>(reduction)) {
        all.emplace_back(bytes_of<T>(target), bytes_of<T>(origin));
    }
    return all;
}

template <typename T>
ElementType element_type(const char* name, MPI_Datatype handle, std::vector<R> reductions) {
    reductions.insert(reductions.end(), {R::replace, R::no_op});
    return {name, handle, sizeof(T), reductions, samples<T>, reduce<T>, show<T>};
}

#define TYPE(c_type, handle, ...) element_type<c_type>(#handle, handle, {__VA_ARGS__})
#define ORDERED R::sum, R::prod, R::max, R::min
#define BITWISE R::band, R::bor, R::bxor
#define LOGICAL R::land, R::lor, R::lxor
#define INTEGER(c_type, handle) element_type<c_type>(#handle, handle, {ORDERED, BITWISE, LOGICAL})
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define PAIR(c_type, handle) element_type<Located<c_type>>(#handle, handle, {R::maxloc, R::minloc})

using Types = std::vector<ElementType>;

Types narrow_integers() {
    return {INTEGER(signed char, MPI_SIGNED_CHAR),
            INTEGER(unsigned char, MPI_UNSIGNED_CHAR),
            INTEGER(short, MPI_SHORT),
            INTEGER(unsigned short, MPI_UNSIGNED_SHORT),
            INTEGER(std::int8_t, MPI_INT8_T),
            INTEGER(std::uint8_t, MPI_UINT8_T),
            INTEGER(std::int16_t, MPI_INT16_T),
            INTEGER(std::uint16_t, MPI_UINT16_T),
            TYPE(unsigned char, MPI_BYTE, BITWISE),
            TYPE(bool, MPI_C_BOOL, LOGICAL)};
}

Types signed_32() { return {INTEGER(int, MPI_INT), INTEGER(std::int32_t, MPI_INT32_T)}; }
Types unsigned_32() { return {INTEGER(unsigned, MPI_UNSIGNED), INTEGER(std::uint32_t, MPI_UINT32_T)}; }

Types signed_64() {
    return {INTEGER(long, MPI_LONG), INTEGER(long long, MPI_LONG_LONG), INTEGER(std::int64_t, MPI_INT64_T)};
}

Types unsigned_64() {
    return {INTEGER(unsigned long, MPI_UNSIGNED_LONG), INTEGER(unsigned long long, MPI_UNSIGNED_LONG_LONG),
            INTEGER(std::uint64_t, MPI_UINT64_T)};
}

Types addresses() {
    return {TYPE(MPI_Aint, MPI_AINT, ORDERED, BITWISE), TYPE(MPI_Offset, MPI_OFFSET, ORDERED, BITWISE),
            TYPE(MPI_Count, MPI_COUNT, ORDERED, BITWISE)};
}

Types floating() {
    return {TYPE(float, MPI_FLOAT, ORDERED), TYPE(double, MPI_DOUBLE, ORDERED),
            TYPE(long double, MPI_LONG_DOUBLE, ORDERED)};
}

Types complex() {
    return {TYPE(std::complex<float>, MPI_C_FLOAT_COMPLEX, R::sum, R::prod),
            TYPE(std::complex<double>, MPI_C_DOUBLE_COMPLEX, R::sum, R::prod),
            TYPE(std::complex<long double>, MPI_C_LONG_DOUBLE_COMPLEX, R::sum, R::prod)};
}

Types dense_pairs() { return {PAIR(int, MPI_2INT), PAIR(float, MPI_FLOAT_INT)}; }

// A library may be built without Fortran or C++, and a compiler may give a type another size.
Types those_that_exist(Types types) {
    const auto is_missing = [](const ElementType& type) {
        int size = 0;
        return type.handle == MPI_DATATYPE_NULL ||
               RETURNED(MPI_Type_size(type.handle, &size)) != MPI_SUCCESS ||
               static_cast<std::size_t>(size) != type.extent;
    };
    types.erase(std::remove_if(types.begin(), types.end(), is_missing), types.end());
    return types;
}

// The standard ABI has no MPI_Fint.
#ifdef MPI_ABI_VERSION
using FortranInteger = int;
#else
using FortranInteger = MPI_Fint;
#endif

Types fortran_integers() {
    Types types{TYPE(FortranInteger, MPI_INTEGER, ORDERED, BITWISE)};
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) && defined(MPI_INTEGER8)
    types.insert(types.end(), {TYPE(std::int8_t, MPI_INTEGER1, ORDERED, BITWISE),
                               TYPE(std::int16_t, MPI_INTEGER2, ORDERED, BITWISE),
                               TYPE(std::int32_t, MPI_INTEGER4, ORDERED, BITWISE),
                               TYPE(std::int64_t, MPI_INTEGER8, ORDERED, BITWISE)});
#endif
    return those_that_exist(types);
}

// MPI_LOGICAL is left out, since C cannot know what a Fortran compiler takes for true.
Types fortran_and_cxx() {
    Types types{TYPE(float, MPI_REAL, ORDERED),
                TYPE(double, MPI_DOUBLE_PRECISION, ORDERED),
                TYPE(std::complex<float>, MPI_COMPLEX, R::sum, R::prod),
                TYPE(std::complex<double>, MPI_DOUBLE_COMPLEX, R::sum, R::prod),
                TYPE(bool, MPI_CXX_BOOL, LOGICAL),
                TYPE(std::complex<float>, MPI_CXX_FLOAT_COMPLEX, R::sum, R::prod),
                TYPE(std::complex<double>, MPI_CXX_DOUBLE_COMPLEX, R::sum, R::prod)};
    // An Open MPI without Fortran has these handles, but no operation on them.
#ifdef MPI_INTEGER4
    using TwoReals = Located<float, float>;
    using TwoDoubles = Located<double, double>;
    using TwoIntegers = Located<FortranInteger, FortranInteger>;
    types.insert(types.end(), {TYPE(TwoIntegers, MPI_2INTEGER, R::maxloc, R::minloc),
                               TYPE(TwoReals, MPI_2REAL, R::maxloc, R::minloc),
                               TYPE(TwoDoubles, MPI_2DOUBLE_PRECISION, R::maxloc, R::minloc)});
#endif
    return those_that_exist(types);
}

Types padded_pairs() {
    return {PAIR(double, MPI_DOUBLE_INT), PAIR(long, MPI_LONG_INT), PAIR(short, MPI_SHORT_INT),
            PAIR(long double, MPI_LONG_DOUBLE_INT)};
}

}  // namespace

TypeClass padded_pair_class() { return {"padded_pairs", padded_pairs, false}; }

const std::vector<TypeClass>& type_classes() {
    static const std::vector<TypeClass> all{{"narrow_integers", narrow_integers, true},
                                            {"signed_32", signed_32, true},
                                            {"unsigned_32", unsigned_32, true},
                                            {"signed_64", signed_64, true},
                                            {"unsigned_64", unsigned_64, true},
                                            {"addresses", addresses, true},
                                            {"floating", floating, false},
                                            {"complex", complex, false},
                                            {"dense_pairs", dense_pairs, false},
                                            {"fortran_integers", fortran_integers, true},
                                            {"fortran_and_cxx", fortran_and_cxx, false}};
    return all;
}

}  // namespace harness
