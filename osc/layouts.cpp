#include "layouts.hpp"

namespace harness {
namespace {

constexpr MPI_Aint cell = sizeof(Cell);

template <typename OffsetOf>
Layout committed(MPI_Datatype type, int count, int cells, OffsetOf offset_of) {
    CHECKED(MPI_Type_commit(&type));
    Layout layout{type, count, {}};
    layout.offsets.reserve(cells);
    for (int index = 0; index < cells; ++index) {
        layout.offsets.push_back(offset_of(index));
    }
    return layout;
}

// The inner type goes at once, as the standard allows.
MPI_Datatype resized(MPI_Datatype inner, MPI_Aint lower_bound, MPI_Aint extent) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_resized(inner, lower_bound * cell, extent * cell, &type));
    if (inner != MPI_INT) {
        CHECKED(MPI_Type_free(&inner));
    }
    return type;
}

MPI_Datatype strided(int blocks, int length, int stride) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_vector(blocks, length, stride, MPI_INT, &type));
    return type;
}

Layout contiguous(int cells) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_contiguous(3, MPI_INT, &type));
    return committed(type, cells / 3, cells, [](int index) { return index; });
}

Layout duplicate(int cells) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_dup(MPI_INT, &type));
    return committed(type, cells, cells, [](int index) { return index; });
}

Layout every_other(int cells) {
    return committed(strided(cells, 1, 2), 1, cells, [](int index) { return 2 * index; });
}

Layout vector(int cells) {
    return committed(strided(cells / 3, 3, 5), 1, cells, [](int index) { return index / 3 * 5 + index % 3; });
}

// The extent of a vector ends with its last block, not with a stride.
Layout repeated_vector(int cells) {
    return committed(strided(2, 2, 3), cells / 4, cells,
                     [](int index) { return index / 4 * 5 + index % 4 / 2 * 3 + index % 2; });
}

Layout backward_hvector(int cells) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_hvector(cells / 2, 2, -3 * cell, MPI_INT, &type));
    return committed(type, 1, cells, [](int index) { return index / 2 * -3 + index % 2; });
}

Layout shuffled_indexed(int cells) {
    const int lengths[] = {2, 0, 1, 3};
    const int starts[] = {7, 3, 0, 2};
    static constexpr int map[] = {7, 8, 0, 2, 3, 4};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_indexed(4, lengths, starts, MPI_INT, &type));
    return committed(type, cells / 6, cells, [](int index) { return index / 6 * 9 + map[index % 6]; });
}

Layout indexed_block(int cells) {
    std::vector<int> starts(cells / 2);
    for (int block = 0; block < cells / 2; ++block) {
        starts[block] = 3 * (cells / 2 - 1 - block);
    }
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_indexed_block(cells / 2, 2, starts.data(), MPI_INT, &type));
    return committed(type, 1, cells, [&](int index) { return starts[index / 2] + index % 2; });
}

// Contiguous, but not from the buffer's address on: only the true lower bound tells.
template <int start>
Layout displaced(int cells) {
    const MPI_Aint bytes = start * cell;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_hindexed(1, &cells, &bytes, MPI_INT, &type));
    return committed(type, 1, cells, [](int index) { return start + index; });
}

Layout padded(int cells) {
    return committed(resized(MPI_INT, 0, 3), cells, cells, [](int index) { return 3 * index; });
}

// The lower bound moves no data.
Layout moved_bound(int cells) {
    return committed(resized(strided(1, 2, 2), -1, 2), cells / 2, cells, [](int index) { return index; });
}

// The columns of a matrix of 4 rows, whose elements interleave.
Layout transposed(int cells) {
    const int columns = cells / 4;
    return committed(resized(strided(4, 1, columns), 0, 1), columns, cells,
                     [&](int index) { return index % 4 * columns + index / 4; });
}

Layout nested_struct(int cells) {
    const int lengths[] = {1, 2};
    const MPI_Aint starts[] = {4 * cell, 0};
    MPI_Datatype parts[] = {strided(2, 1, 2), MPI_INT};
    static constexpr int map[] = {4, 6, 0, 1};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_struct(2, lengths, starts, parts, &type));
    CHECKED(MPI_Type_free(&parts[0]));
    return committed(resized(type, 0, 8), cells / 4, cells,
                     [](int index) { return index / 4 * 8 + map[index % 4]; });
}

template <int order>
Layout subarray(int cells) {
    const int rows = cells / 4;
    const int sizes[] = {rows + 2, 6};
    const int part[] = {rows, 4};
    const int starts[] = {1, 2};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_subarray(2, sizes, part, starts, order, MPI_INT, &type));
    return committed(type, 1, cells, [&](int index) {
        return order == MPI_ORDER_C ? (1 + index / 4) * 6 + 2 + index % 4
                                    : (2 + index / rows) * (rows + 2) + 1 + index % rows;
    });
}

// What process 1 of 3 owns of an array that is dealt out in pairs.
Layout cyclic_darray(int cells) {
    const int size = 3 * cells;
    const int distribution = MPI_DISTRIBUTE_CYCLIC;
    const int block = 2;
    const int processes = 3;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    CHECKED(MPI_Type_create_darray(3, 1, 1, &size, &distribution, &block, &processes, MPI_ORDER_C, MPI_INT,
                                   &type));
    return committed(type, 1, cells, [](int index) { return index / 2 * 6 + 2 + index % 2; });
}

}  // namespace

const std::vector<LayoutMaker>& layout_makers() {
    static const std::vector<LayoutMaker> all{
        {"contiguous", contiguous},
        {"duplicate", duplicate},
        {"every_other", every_other},
        {"vector", vector},
        {"repeated_vector", repeated_vector},
        {"backward_hvector", backward_hvector},
        {"shuffled_indexed", shuffled_indexed},
        {"indexed_block", indexed_block},
        {"displaced_forward", displaced<5>},
        {"displaced_backward", displaced<-5>},
        {"padded", padded},
        {"moved_bound", moved_bound},
        {"transposed", transposed},
        {"nested_struct", nested_struct},
        {"c_subarray", subarray<MPI_ORDER_C>},
        {"fortran_subarray", subarray<MPI_ORDER_FORTRAN>},
        {"cyclic_darray", cyclic_darray},
    };
    return all;
}

}  // namespace harness
