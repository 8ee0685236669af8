#include "datatypes.hpp"

#include <utility>

namespace harness {
namespace {

using Type = Spelled<MPI_Datatype>;

// A list in which each choice is 0 for the one word, or 1 for the other.
template <typename Word>
struct Words {
    Words(const Offsets& choices, const char* type, const Spelled<Word>& one, const Spelled<Word>& other) {
        const auto word = [&](Offset choice) { return choice == 0 ? one : other; };
        for (const Offset choice : choices) {
            values.push_back(word(choice).value);
        }
        values.push_back(one.value);
        list = spelled<const Word*>(values.data(), '(', type, "[])",
                                    braced(choices, [&](Offset choice) { return word(choice).in_c; }));
    }

    std::vector<Word> values;
    Spelled<const Word*> list;
};

Type construct(const Construction& made, const Type& inner, const ElementType& element) {
    std::vector<std::vector<int>> lists;
    std::vector<std::vector<MPI_Aint>> bytes;
    for (const Offsets& argument : made.arguments) {
        lists.emplace_back(argument.begin(), argument.end());
        for (MPI_Aint& address : bytes.emplace_back(argument.begin(), argument.end())) {
            address *= element.extent;
        }
    }
    const auto list = [&](int place) { return list_of(lists[place]); };
    const auto addresses = [&] { return list_of(bytes[2], "MPI_Aint"); };
    const auto one = [&](int place) { return lists[place][0]; };
    const auto order = [&](int place) {
        return one(place) == c_order ? SPELLED(MPI_ORDER_C) : SPELLED(MPI_ORDER_FORTRAN);
    };
    Type type;
#define MADE(constructor, ...) (CALL(constructor, __VA_ARGS__, into(type, "MPI_Datatype", "type")), type)
    switch (made.combiner) {
        case Combiner::contiguous:
            return MADE(MPI_Type_contiguous, one(0), inner);
        case Combiner::vector:
            return MADE(MPI_Type_vector, one(0), one(1), one(2), inner);
        case Combiner::hvector:
            return MADE(MPI_Type_create_hvector, one(0), one(1), bytes[2][0], inner);
        case Combiner::indexed:
            return MADE(MPI_Type_indexed, one(0), list(1), list(2), inner);
        case Combiner::hindexed:
            return MADE(MPI_Type_create_hindexed, one(0), list(1), addresses(), inner);
        case Combiner::indexed_block:
            return MADE(MPI_Type_create_indexed_block, one(0), one(1), list(2), inner);
        case Combiner::hindexed_block:
            return MADE(MPI_Type_create_hindexed_block, one(0), one(1), addresses(), inner);
        case Combiner::structure:
            return MADE(MPI_Type_create_struct, one(0), list(1), addresses(),
                        Words(made.arguments[3], "MPI_Datatype", inner, handle_of(element)).list);
        case Combiner::subarray:
            return MADE(MPI_Type_create_subarray, one(0), list(1), list(2), list(3), order(4), inner);
        case Combiner::darray:
            return MADE(
                MPI_Type_create_darray, one(0), one(1), one(2), list(3),
                Words(made.arguments[4], "int", SPELLED(MPI_DISTRIBUTE_BLOCK), SPELLED(MPI_DISTRIBUTE_CYCLIC))
                    .list,
                list(5), list(6), order(7), inner);
        case Combiner::resized:
            return MADE(MPI_Type_create_resized, inner, bytes[0][0], bytes[1][0]);
        default:
            return MADE(MPI_Type_dup, inner);
    }
#undef MADE
}

}  // namespace

Datatype::Datatype(const ElementType& element, const Recipe& recipe)
    : Type(handle_of(element)), is_derived_(!recipe.empty()) {
    for (const Construction& made : recipe) {
        Type inner = std::exchange<Type>(*this, construct(made, *this, element));
        if (&made != recipe.data()) {
            CALL(MPI_Type_free, address_of(inner));
        }
    }
    if (is_derived_) {
        CALL(MPI_Type_commit, address_of(*this));
    }
}

Datatype::~Datatype() {
    if (is_derived_) {
        CALL(MPI_Type_free, address_of(*this));
    }
}

}  // namespace harness
