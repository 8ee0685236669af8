#include "c_spelling.hpp"

#include <algorithm>

namespace explore {

using harness::text;

std::string constructor_call(const Wrapping& wrapping, const std::string& inner) {
    const auto [constructor, a, b, c] = wrapping;
    const auto ints = [](std::initializer_list<int> numbers) {
        return "(int[])" + braced(numbers, [](int number) { return number; }) + ", ";
    };
    const auto bytes = [](int elements) { return text(elements, " * (MPI_Aint)sizeof(T@)"); };
    const std::string two_blocks =
        text("2, ", ints({1, b}), "(MPI_Aint[]){", bytes(a), ", ", bytes(c), "}, ");
    const Names calls{
        text("contiguous(", a, ", ", inner),
        text("vector(", a, ", ", b, ", ", c, ", ", inner),
        text("indexed(2, ", ints({1, b}), ints({a, c}), inner),
        text("create_struct(1, ", ints({1}), "(MPI_Aint[]){", bytes(a), "}, (MPI_Datatype[]){", inner, '}'),
        text("create_resized(", inner, ", ", bytes(a), ", ", bytes(b)),
        text("create_subarray(2, ", ints({a, c}), ints({a, c - b}), ints({0, b}), "MPI_ORDER_C, ", inner),
        text("dup(", inner),
        text("indexed(3, ", ints({1, 0, b}), ints({a, a, c}), inner),
        text("create_indexed_block(2, ", b, ", ", ints({a, c}), inner),
        text("create_subarray(2, ", ints({c, a}), ints({c - b, a}), ints({b, 0}), "MPI_ORDER_FORTRAN, ",
             inner),
        text("create_darray(2, ", b, ", 1, ", ints({2 * a}), "(int[]){MPI_DISTRIBUTE_CYCLIC}, ", ints({1}),
             ints({2}), "MPI_ORDER_C, ", inner),
        text("create_hvector(", a, ", ", b, ", ", bytes(c), ", ", inner),
        text("create_hindexed(", two_blocks, inner),
        text("create_struct(", two_blocks, "(MPI_Datatype[]){", inner, ", ", inner, '}')};
    return "MPI_Type_" + calls.at(static_cast<int>(constructor));
}

}  // namespace explore
