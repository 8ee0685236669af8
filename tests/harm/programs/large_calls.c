/* Jobs with large counts, and with the datatypes that the large-count constructors make. */
#include <endian.h>

#include "files.h"

#if MPI_VERSION >= 4
enum { constructors = 11, cells = 64 };

#define COUNTS(...) ((const MPI_Count[]){__VA_ARGS__})
#define INTS(...) ((const int[]){__VA_ARGS__})

static MPI_Datatype made_by(int constructor, MPI_Datatype element) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    switch (constructor) {
        case 0:
            MPI_Type_contiguous_c(3, element, &type);
            break;
        case 1:
            MPI_Type_vector_c(3, 2, 4, element, &type);
            break;
        case 2:
            MPI_Type_create_hvector_c(3, 2, 24, element, &type);
            break;
        case 3:
            MPI_Type_indexed_c(3, COUNTS(2, 1, 3), COUNTS(0, 4, 7), element, &type);
            break;
        case 4:
            MPI_Type_create_hindexed_c(3, COUNTS(2, 1, 3), COUNTS(0, 32, 56), element, &type);
            break;
        case 5:
            MPI_Type_create_indexed_block_c(3, 2, COUNTS(0, 4, 7), element, &type);
            break;
        case 6:
            MPI_Type_create_hindexed_block_c(3, 2, COUNTS(0, 32, 56), element, &type);
            break;
        case 7:
            MPI_Type_create_struct_c(2, COUNTS(1, 3), COUNTS(0, 40), (MPI_Datatype[]){element, element},
                                     &type);
            break;
        case 8:
            MPI_Type_create_subarray_c(2, COUNTS(4, 5), COUNTS(2, 3), COUNTS(1, 2), MPI_ORDER_FORTRAN,
                                       element, &type);
            break;
        case 9:
            MPI_Type_create_darray_c(6, 4, 2, COUNTS(7, 4), INTS(MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK),
                                     INTS(2, MPI_DISTRIBUTE_DFLT_DARG), INTS(3, 2), MPI_ORDER_C, element,
                                     &type);
            break;
        default:
            MPI_Type_create_resized_c(element, 0, 24, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void spread(const void* values, int count, MPI_Datatype element, void* places, MPI_Datatype type) {
    MPI_Sendrecv(values, count, element, 0, 0, places, 1, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* A long has 4 bytes in external32, so the file must look like the memory of the same type made of ints. */
static void longs_in_external32(MPI_Comm comm) {
    const long longs[] = {1, 2, 3, 4, 5, 6};
    const int ints[] = {1, 2, 3, 4, 5, 6};
    for (int constructor = 0; constructor < constructors; ++constructor) {
        MPI_Datatype of_longs = made_by(constructor, MPI_LONG);
        MPI_Datatype of_ints = made_by(constructor, MPI_INT);
        long buffer[cells] = {0};
        int expected[cells] = {0};
        uint32_t stored[cells] = {0};
        int bytes = 0;
        MPI_Count extents[3] = {0};
        MPI_Type_size(of_ints, &bytes);
        MPI_Type_get_extent_c(of_ints, &extents[0], &extents[1]);
        spread(longs, bytes / 4, MPI_LONG, buffer, of_longs);
        spread(ints, bytes / 4, MPI_INT, expected, of_ints);

        say("constructor %d", constructor);
        const struct Name name = new_name(comm);
        MPI_File file = open_named(comm, name.text);
        MPI_File_set_size(file, sizeof stored); /* The gaps then hold zeros. */
        MPI_File_set_view(file, 0, MPI_LONG, of_longs, "external32", MPI_INFO_NULL);
        MPI_File_get_type_extent_c(file, of_longs, &extents[2]);
        EXPECT(MPI_File_write_c(file, buffer, 1, of_longs, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        MPI_File_close(&file);

        /* This comes first, since with a wrong extent the file holds what was in the heap. */
        EXPECT(extents[2] == extents[1]);
        const int descriptor = open(name.text, O_RDONLY);
        EXPECT(read(descriptor, stored, sizeof stored) > 0 && close(descriptor) == 0);
        for (int cell = 0; cell < cells; ++cell) {
            EXPECT((int)be32toh(stored[cell]) == expected[cell]);
        }
        MPI_Type_free(&of_longs);
        MPI_Type_free(&of_ints);
    }
}

/* More elements than an int can count, or with "few" only some. Rank 0 adds to the marks in rank 1's window
 * and fetches them, overwrites them, and reads them back. With "derived" the target's elements are one of a
 * type. */
static void many_elements(MPI_Comm comm) {
    const MPI_Count count = has_word("few") ? 4096 : (1LL << 31) + 64;
    const MPI_Count marks[] = {0, count / 2 - 1, count / 2, count - 65, count - 1};
    uint8_t* origin = calloc(count, 1);
    uint8_t* result = calloc(count, 1);
    uint8_t* memory = NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype type = MPI_UINT8_T;
    MPI_Win_allocate_c(rank == 1 ? count + 8 : 0, 4, MPI_INFO_NULL, comm, &memory, &window);
    if (has_word("derived")) {
        MPI_Type_create_hindexed_c(1, &count, COUNTS(4), MPI_UINT8_T, &type);
        MPI_Type_commit(&type);
    }
    const MPI_Count there = has_word("derived") ? 1 : count;
    const MPI_Aint at = has_word("derived") ? 1 : 2;
    for (int mark = 0; mark < 5; ++mark) {
        (rank == 1 ? memory + 8 : origin)[marks[mark]] = rank == 1 ? 10 * mark + 10 : mark + 1;
    }
    MPI_Barrier(comm);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        for (int round = 0; round < 2; ++round) {
            MPI_Rget_accumulate_c(origin, count, MPI_UINT8_T, result, count, MPI_UINT8_T, 1, at, there, type,
                                  round == 0 ? MPI_SUM : MPI_NO_OP, window, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            for (int mark = 0; mark < 5; ++mark) {
                EXPECT(result[marks[mark]] == (10 + round) * (mark + 1));
            }
        }
        MPI_Win_flush(1, window);
        MPI_Rput_c(origin, count, MPI_UINT8_T, 1, at, there, type, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_flush(1, window);
        MPI_Rget_c(result, count, MPI_UINT8_T, 1, at, there, type, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
        say("classes %d and %d",
            class_of(MPI_Put_c(origin, 1LL << 32, MPI_DATATYPE_NULL, 1, 0, 1, type, window)),
            class_of(MPI_Get_c(result, -1, MPI_UINT8_T, 1, 0, 1LL << 32, MPI_UINT8_T, window)));
        MPI_Win_unlock(1, window);
    }
    MPI_Barrier(comm);
    for (int mark = 0; mark < 5; ++mark) {
        EXPECT((rank == 1 ? memory + 8 : result)[marks[mark]] == mark + 1);
    }
    if (has_word("derived")) {
        MPI_Type_free(&type);
    }
    MPI_Win_free(&window);
    free(origin);
    free(result);
}

/* Every element is the same byte of the window, and of the buffer only a page is touched where the count is
 * cut. */
static void many_with_gaps(MPI_Comm comm) {
    const MPI_Count count = (1LL << 32) + 4;
    char held = 7;
    char* fetched = calloc(count, 1);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype same_byte = MPI_DATATYPE_NULL;
    MPI_Datatype type = MPI_BYTE;
    if (has_word("of_no_size")) {
        MPI_Type_contiguous(0, MPI_BYTE, &type);
        MPI_Type_commit(&type);
    }
    MPI_Type_create_resized(type, 0, 0, &same_byte);
    MPI_Type_commit(&same_byte);
    MPI_Win_create(&held, 1, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_lock_all(0, window);
    MPI_Rget_c(fetched, count, type, 1 - rank, 0, count, same_byte, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Type_free(&same_byte);
    say("the last byte is %d", fetched[count - 1]);
    free(fetched);
}

PLAY(SCENE(longs_in_external32), SCENE(many_elements), SCENE(many_with_gaps))
#endif
