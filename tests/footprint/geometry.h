/* Where each rank's elements lie in the file, and what the file must hold. A view is described by a few
 * numbers and the content by the list of writes, so neither grows with the size of a program. */
#pragma once

#include <mpi.h>

#include "script.h"

/* A tile has `pieces` blocks, `stride` apart. All but `lead` count in elements. */
struct Geometry {
    long lead, width, block, stride, pieces, extent, shift;
    int is_common;    /* all ranks have the same view */
    int dense_parity; /* of the ranks that see their slab without its gaps, or -1 */
};

static inline struct Geometry geometry_of(const char* line, long width, int ranks) {
    struct Geometry made = {number(line, "lead"), width, number(line, "block") + 1, 0,
                            number(line, "pieces") + 1};
    const int is_interleaved = is(line, "views", "interleaved");
    const int is_mixed = is(line, "views", "odd_dense") || is(line, "views", "even_dense");
    const int has_slabs = is_mixed || is(line, "views", "slabs");
    made.is_common = !is_interleaved && !has_slabs;
    made.dense_parity = is_mixed ? is(line, "views", "odd_dense") : -1;
    made.stride =
        made.block * (is_interleaved ? ranks : 1) + (*value_in(line, "views") ? number(line, "gap") : 0);
    made.shift = is_interleaved ? made.block : has_slabs ? made.pieces * made.stride : 0;
    made.extent = made.pieces * made.stride * (has_slabs ? ranks : 1);
    return made;
}

/* How many elements of a view are the rank's alone. */
static inline long capacity_of(const struct Geometry* geometry) {
    return geometry->dense_parity >= 0 ? geometry->pieces * geometry->block : 1L << 50;
}

static inline long place_of(const struct Geometry* geometry, int rank, long index) {
    const long per_tile = geometry->pieces * geometry->block;
    const long within = rank % 2 == geometry->dense_parity
                            ? index
                            : index / per_tile * geometry->extent +
                                  index % per_tile / geometry->block * geometry->stride +
                                  index % geometry->block;
    return geometry->lead + geometry->width * (rank * geometry->shift + within);
}

static inline long elements_before(const struct Geometry* geometry, int rank, long place) {
    long low = 0;
    long high = place / geometry->width + 1;
    while (low < high) {
        const long middle = low + (high - low) / 2;
        const int is_far =
            (double)middle / (double)geometry->block * (double)geometry->extent / (double)geometry->pieces >
            1e17;
        if (!is_far && place_of(geometry, rank, middle) < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Blocks at even distances, by one of the constructors that can say so. Its bounds are the constructor's. */
static inline MPI_Datatype blocks_of(const char* by, int pieces, int block, int stride,
                                     MPI_Datatype element) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Datatype inner = MPI_DATATYPE_NULL;
    int width = 0;
    MPI_Type_size(element, &width);
    if (begins_with(by, "subarray")) {
        MPI_Type_create_subarray(2, (int[]){pieces, stride}, (int[]){pieces, block}, (int[]){0, 0},
                                 MPI_ORDER_C, element, &type);
    } else if (begins_with(by, "indexed") || begins_with(by, "indexed_resized")) {
        const int is_nested = begins_with(by, "indexed_resized");
        int* const lengths = malloc(2 * sizeof(int) * pieces);
        for (int piece = 0; piece < pieces; ++piece) {
            lengths[piece] = is_nested ? 1 : block;
            lengths[pieces + piece] = is_nested ? piece : piece * stride;
        }
        MPI_Datatype run = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(block, element, &run);
        MPI_Type_create_resized(run, 0, (MPI_Aint)stride * width, &inner);
        MPI_Type_indexed(pieces, lengths, lengths + pieces, is_nested ? inner : element, &type);
        MPI_Type_free(&run);
        free(lengths);
    } else if (begins_with(by, "empty_member")) {
        MPI_Datatype unused = MPI_DATATYPE_NULL;
        MPI_Type_vector(pieces, block, stride, element, &inner);
        MPI_Type_contiguous(3, element, &unused);
        MPI_Type_create_struct(2, (int[]){1, 0}, (MPI_Aint[]){0, 0}, (MPI_Datatype[]){inner, unused}, &type);
        MPI_Type_free(&unused);
    } else if (begins_with(by, "empty_block")) {
        MPI_Type_vector(pieces, block, stride, element, &inner);
        MPI_Type_indexed(2, (int[]){1, 0}, (int[]){0, 1}, inner, &type);
    } else {
        MPI_Type_vector(pieces, block, stride, element, &type);
    }
    if (inner != MPI_DATATYPE_NULL) {
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

enum { most_writes = 1024 };

struct Content {
    struct Write {
        int view;
        long first, count, value, step; /* the element `index` has value + step * index */
        long kept_before;               /* where the file was cut since */
    } writes[most_writes];
    int count;
    long size;
};

static inline long value_by(const struct Write* write, long index) {
    return (write->value + write->step * index) % 1000003 + 1;
}

static inline void add_write(struct Content* content, const struct Geometry* geometry, int rank,
                             struct Write write) {
    write.view = geometry->is_common ? 0 : rank;
    write.kept_before = 1L << 62;
    const long end = place_of(geometry, rank, write.first + write.count - 1) + geometry->width;
    if (write.count > 0) {
        content->writes[content->count++] = write;
        content->size = end > content->size ? end : content->size;
    }
}

static inline void set_size(struct Content* content, long size) {
    content->size = size;
    for (struct Write* write = content->writes; write != content->writes + content->count; ++write) {
        write->kept_before = size < write->kept_before ? size : write->kept_before;
    }
}

/* 0 for an element that nobody has written. */
static inline long value_at(const struct Content* content, const struct Geometry* geometry, int rank,
                            long index) {
    for (const struct Write* write = content->writes + content->count; write-- != content->writes;) {
        if (write->view == (geometry->is_common ? 0 : rank) && write->first <= index &&
            index < write->first + write->count) {
            return place_of(geometry, rank, index) < write->kept_before ? value_by(write, index) : 0;
        }
    }
    return 0;
}
