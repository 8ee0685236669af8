#include "datatypes.hpp"

#include <utility>

#include "outcomes.hpp"

namespace harness {
namespace {

MPI_Datatype construct(const Construction& made, MPI_Datatype inner, const ElementType& element) {
    // Each list has one entry more, since a library may refuse a null pointer even for none.
    std::vector<std::vector<int>> lists;
    std::vector<std::vector<MPI_Aint>> bytes;
    for (const Offsets& argument : made.arguments) {
        lists.emplace_back(argument.begin(), argument.end()).push_back(0);
        for (MPI_Aint& address : bytes.emplace_back(lists.back().begin(), lists.back().end())) {
            address *= element.extent;
        }
    }
    const auto list = [&](int place) { return lists[place].data(); };
    const auto one = [&](int place) { return lists[place][0]; };
    const auto order = [&](int place) { return one(place) == c_order ? MPI_ORDER_C : MPI_ORDER_FORTRAN; };
    MPI_Datatype type = MPI_DATATYPE_NULL;
    std::vector<MPI_Datatype> members;
#define MADE(constructor, ...) (CHECKED(constructor(__VA_ARGS__, &type)), type)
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
            return MADE(MPI_Type_create_hindexed, one(0), list(1), bytes[2].data(), inner);
        case Combiner::indexed_block:
            return MADE(MPI_Type_create_indexed_block, one(0), one(1), list(2), inner);
        case Combiner::hindexed_block:
            return MADE(MPI_Type_create_hindexed_block, one(0), one(1), bytes[2].data(), inner);
        case Combiner::structure:
            for (const int member : lists[3]) {
                members.push_back(member == of_inner ? inner : element.handle);
            }
            return MADE(MPI_Type_create_struct, one(0), list(1), bytes[2].data(), members.data());
        case Combiner::subarray:
            return MADE(MPI_Type_create_subarray, one(0), list(1), list(2), list(3), order(4), inner);
        case Combiner::darray:
            for (int& kind : lists[4]) {
                kind = kind == in_blocks ? MPI_DISTRIBUTE_BLOCK : MPI_DISTRIBUTE_CYCLIC;
            }
            return MADE(MPI_Type_create_darray, one(0), one(1), one(2), list(3), list(4), list(5), list(6),
                        order(7), inner);
        case Combiner::resized:
            return MADE(MPI_Type_create_resized, inner, bytes[0][0], bytes[1][0]);
        default:
            return MADE(MPI_Type_dup, inner);
    }
#undef MADE
}

// A letter for each argument: an integer, address, order, distribution or member. A capital is a list of
// them, and * is the inner type.
constexpr const char* signatures[] = {"i*",   "iii*", "iia*",   "iII*",      "iIA*", "iiI*",
                                      "iiA*", "iIAM", "iIIIo*", "iiiIDIIo*", "*aa",  "*"};

std::string spelled(char letter, Offset value, const std::string& inner, const ElementType& element) {
    switch (std::tolower(letter)) {
        case 'a':
            return text(value * element.extent);
        case 'o':
            return value == c_order ? "MPI_ORDER_C" : "MPI_ORDER_FORTRAN";
        case 'd':
            return value == in_blocks ? "MPI_DISTRIBUTE_BLOCK" : "MPI_DISTRIBUTE_CYCLIC";
        case 'm':
            return value == of_inner ? inner : mpi_name(element.name);
        default:
            return text(value);
    }
}

}  // namespace

Datatype::Datatype(const ElementType& element, const Recipe& recipe)
    : handle_(element.handle), is_derived_(!recipe.empty()) {
    for (const Construction& made : recipe) {
        MPI_Datatype inner = std::exchange(handle_, construct(made, handle_, element));
        if (inner != element.handle) {
            CHECKED(MPI_Type_free(&inner));
        }
    }
    if (is_derived_) {
        CHECKED(MPI_Type_commit(&handle_));
    }
}

Datatype::~Datatype() {
    if (is_derived_) {
        CHECKED(MPI_Type_free(&handle_));
    }
}

std::string in_c(const ElementType& element, const Recipe& recipe, const std::string& name) {
    std::string calls = text(name, " = ", mpi_name(element.name), ';');
    for (const auto& [combiner, arguments] : recipe) {
        const bool is_old =
            combiner <= Combiner::vector || combiner == Combiner::indexed || combiner == Combiner::dup;
        calls += text(is_old ? " MPI_Type_" : " MPI_Type_create_", name_in(combiner_names, combiner), '(');
        auto argument = arguments.begin();
        for (const char letter : std::string(signatures[static_cast<int>(combiner)])) {
            const auto spell = [&](Offset value) { return spelled(letter, value, name, element); };
            const char* const type = letter == 'A' ? "MPI_Aint" : letter == 'M' ? "MPI_Datatype" : "int";
            calls += letter == '*'               ? name
                     : std::islower(letter) != 0 ? spell(argument++->front())
                                                 : text('(', type, "[])", braced(*argument++, spell));
            calls += ", ";
        }
        calls += text('&', name, ");");
    }
    return recipe.empty() ? calls : text(calls, " MPI_Type_commit(&", name, ");");
}

}  // namespace harness
