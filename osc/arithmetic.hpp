// The element types and the values on which the cases try each reduction.
#pragma once

#include <sstream>

#include "elements.hpp"
#include "harness.hpp"

namespace harness {

// Types that libraries tend to get right or wrong together.
struct TypeClass {
    const char* name;
    const char* members;

    // A library may be built without Fortran or C++, and a compiler may give a type another size.
    std::vector<ElementType> types() const {
        std::vector<ElementType> found;
        std::istringstream words(members);
        for (std::string word; words >> word;) {
            const ElementType* const type = element_named(word);
            int size = 0;
            if (type != nullptr &&
                (std::string(name).rfind("fortran", 0) != 0 ||
                 (type->handle != MPI_DATATYPE_NULL &&
                  RETURNED(MPI_Type_size(type->handle, &size)) == MPI_SUCCESS && size == type->extent))) {
                found.push_back(*type);
            }
        }
        return found;
    }
};

inline constexpr TypeClass type_classes[] = {
    {"narrow_integers",
     "signed_char unsigned_char short unsigned_short int8_t uint8_t int16_t uint16_t byte c_bool"},
    {"signed_32", "int int32_t"},
    {"unsigned_32", "unsigned uint32_t"},
    {"signed_64", "long long_long int64_t"},
    {"unsigned_64", "unsigned_long unsigned_long_long uint64_t"},
    {"addresses", "aint offset count"},
    {"floating", "float double long_double"},
    {"complex", "c_float_complex c_double_complex c_long_double_complex"},
    {"dense_pairs", "2int float_int"},
    {"fortran_integers", "integer integer1 integer2 integer4 integer8"},
    {"fortran_and_cxx",
     "real double_precision complex double_complex cxx_bool cxx_float_complex cxx_double_complex 2integer "
     "2real 2double_precision"}};

// Their extent is more than their size.
inline constexpr TypeClass padded_pairs{"padded_pairs", "double_int long_int short_int long_double_int"};

struct Sample {
    Value target;
    Value origin;
};

inline std::vector<Sample> integer_samples(const ElementType& type, Reduction reduction) {
    const auto bit = [&](int place) { return wrapped(type, std::uint64_t{1} << place); };
    const std::uint64_t highest = ~std::uint64_t{0} >> (64 - type.bits + (type.is_signed ? 1 : 0));
    const auto part = [&](int divisor) { return wrapped(type, highest / divisor); };
    const std::int64_t top = bit(type.bits - 1);
    const std::int64_t half = bit(type.bits / 2);
    const std::int64_t minus = type.is_signed ? -1 : 1;
    if (reduction == Reduction::sum) {
        return {{{6}, {3}},         {{half - 1}, {1}}, {{part(2)}, {part(2)}},
                {{minus * 7}, {2}}, {{top}, {5}},      {{0}, {minus}}};
    }
    if (reduction == Reduction::prod) {
        return {{{6}, {3}}, {{half}, {3}}, {{part(3)}, {2}}, {{minus * 7}, {2}}, {{minus * 4}, {minus * 5}},
                {{9}, {0}}};
    }
    return {{{6}, {3}},           {{5}, {top}},  {{top}, {5}},
            {{half}, {half - 1}}, {{0}, {half}}, {{part(1)}, {minus * 2}},
            {{2}, {4}},           {{0}, {0}},    {{half}, {0}}};
}

// They tell a wrong width, sign or reduction apart, and no signed sum or product of them overflows.
inline std::vector<Sample> samples_of(const ElementType& type, Reduction reduction) {
    const int digits = type.extent == sizeof(float) ? 24 : type.extent == sizeof(double) ? 53 : 63;
    const std::int64_t fine = (std::int64_t{1} << (digits - 2)) + 1;  // lost in any narrower type
    switch (type.group) {
        case TypeGroup::logical:
            return {{{0}, {0}}, {{0}, {1}}, {{1}, {0}}, {{1}, {1}}};
        case TypeGroup::pair:
            return {{{3, 1}, {7, 2}},
                    {{7, 1}, {-3, 2}},
                    {{5, 70000}, {5, 4}},
                    {{5, 4}, {5, 70000}},
                    {{-9, 0}, {-8, -1}}};
        case TypeGroup::floating:
            return {{{6}, {3}},
                    {{-5}, {-2}},
                    {{-2}, {-5}},
                    {{-3}, {2}},
                    {{fine}, {1}},
                    {{1}, {fine}},
                    {{std::int64_t{1} << 60}, {0}}};
        case TypeGroup::complex:
            return {{{3, 4}, {1, -6}}, {{0, 1}, {0, 1}}, {{-8, 1}, {2, 8}}};
        default:
            return integer_samples(type, reduction);
    }
}

}  // namespace harness
