#include "datatype.hpp"

#include "../outcomes.hpp"

namespace harness::files {
namespace {

MPI_Datatype construct(const Construction& made, MPI_Datatype inner, Element element) {
    std::vector<std::vector<int>> integers;
    std::vector<std::vector<MPI_Aint>> addresses;
    for (const Argument& argument : made.arguments) {
        integers.emplace_back(argument.values.begin(), argument.values.end()).push_back(0);
        for (MPI_Aint& address : addresses.emplace_back(integers.back().begin(), integers.back().end())) {
            address *= width_of(element);
        }
    }
    const auto list = [&](int place) { return integers[place].data(); };
    const auto one = [&](int place) { return integers[place][0]; };
    MPI_Datatype type = MPI_DATATYPE_NULL;
    switch (made.constructor) {
        case Constructor::contiguous:
            CHECKED(MPI_Type_contiguous(one(0), inner, &type));
            break;
        case Constructor::vector:
            CHECKED(MPI_Type_vector(one(0), one(1), one(2), inner, &type));
            break;
        case Constructor::hvector:
            CHECKED(MPI_Type_create_hvector(one(0), one(1), addresses[2][0], inner, &type));
            break;
        case Constructor::indexed:
            CHECKED(MPI_Type_indexed(one(0), list(1), list(2), inner, &type));
            break;
        case Constructor::hindexed:
            CHECKED(MPI_Type_create_hindexed(one(0), list(1), addresses[2].data(), inner, &type));
            break;
        case Constructor::indexed_block:
            CHECKED(MPI_Type_create_indexed_block(one(0), one(1), list(2), inner, &type));
            break;
        case Constructor::hindexed_block:
            CHECKED(MPI_Type_create_hindexed_block(one(0), one(1), addresses[2].data(), inner, &type));
            break;
        case Constructor::structure: {
            std::vector<MPI_Datatype> members;
            for (int member = 0; member <= one(0); ++member) {
                members.push_back(member % 2 == 0 ? inner : type_of(element));
            }
            CHECKED(MPI_Type_create_struct(one(0), list(1), addresses[2].data(), members.data(), &type));
            break;
        }
        case Constructor::subarray:
            CHECKED(MPI_Type_create_subarray(one(0), list(1), list(2), list(3), one(4), inner, &type));
            break;
        case Constructor::darray:
            CHECKED(MPI_Type_create_darray(one(0), one(1), one(2), list(3), list(4), list(5), list(6), one(7),
                                           inner, &type));
            break;
        case Constructor::resized:
            CHECKED(MPI_Type_create_resized(inner, addresses[0][0], addresses[1][0], &type));
            break;
        case Constructor::dup:
            CHECKED(MPI_Type_dup(inner, &type));
    }
    return type;
}

}  // namespace

MPI_Datatype type_of(Element element) {
    const MPI_Datatype types[] = {MPI_INT, MPI_BYTE, MPI_SHORT, MPI_DOUBLE, MPI_LONG};
    return types[static_cast<int>(element)];
}

Datatype::Datatype(Element element, const Layout& layout)
    : handle_(type_of(element)), is_derived_(!layout.empty()) {
    for (const Construction& made : constructions_of(layout)) {
        MPI_Datatype inner = std::exchange(handle_, construct(made, handle_, element));
        if (inner != type_of(element)) {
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

}  // namespace harness::files
