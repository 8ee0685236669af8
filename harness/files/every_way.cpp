#include "every_way.hpp"

#include "../outcomes.hpp"

namespace harness::files {
namespace {

constexpr int way(Pointer pointer, Manner manner) {
    return static_cast<int>(pointer) * 8 + static_cast<int>(manner);
}

// A split call that has failed to begin is ended all the same, as the other ranks end theirs.
int first_error(int of_start, int of_end) { return of_start != MPI_SUCCESS ? of_start : of_end; }

}  // namespace

// The watchdog knows each call by its text, so the name is put together before RETURNED sees it.
#define CALL(name, ...) RETURNED(name(file, __VA_ARGS__))
#define DATA transfer.buffer, transfer.count, transfer.type
#define WAITED(name, ...)                     \
    code = CALL(name, __VA_ARGS__, &request); \
    return code != MPI_SUCCESS ? code : RETURNED(MPI_Wait(&request, &status))
#define SPLIT(name, ...)                    \
    code = CALL(name##_begin, __VA_ARGS__); \
    return first_error(code, CALL(name##_end, transfer.buffer, &status))

#define EVERY_WAY_TO(verb)                                                         \
    switch (way(step.pointer, step.manner)) {                                      \
        case way(Pointer::explicit_offset, Manner::independent):                   \
            return CALL(MPI_File_##verb##_at, transfer.offset, DATA, &status);     \
        case way(Pointer::explicit_offset, Manner::nonblocking):                   \
            WAITED(MPI_File_i##verb##_at, transfer.offset, DATA);                  \
        case way(Pointer::explicit_offset, Manner::collective):                    \
            return CALL(MPI_File_##verb##_at_all, transfer.offset, DATA, &status); \
        case way(Pointer::explicit_offset, Manner::split):                         \
            SPLIT(MPI_File_##verb##_at_all, transfer.offset, DATA);                \
        case way(Pointer::explicit_offset, Manner::nonblocking_collective):        \
            WAITED(MPI_File_i##verb##_at_all, transfer.offset, DATA);              \
        case way(Pointer::individual, Manner::independent):                        \
            return CALL(MPI_File_##verb, DATA, &status);                           \
        case way(Pointer::individual, Manner::nonblocking):                        \
            WAITED(MPI_File_i##verb, DATA);                                        \
        case way(Pointer::individual, Manner::collective):                         \
            return CALL(MPI_File_##verb##_all, DATA, &status);                     \
        case way(Pointer::individual, Manner::split):                              \
            SPLIT(MPI_File_##verb##_all, DATA);                                    \
        case way(Pointer::individual, Manner::nonblocking_collective):             \
            WAITED(MPI_File_i##verb##_all, DATA);                                  \
        case way(Pointer::shared, Manner::independent):                            \
            return CALL(MPI_File_##verb##_shared, DATA, &status);                  \
        case way(Pointer::shared, Manner::nonblocking):                            \
            WAITED(MPI_File_i##verb##_shared, DATA);                               \
        case way(Pointer::shared, Manner::collective):                             \
            return CALL(MPI_File_##verb##_ordered, DATA, &status);                 \
        default:                                                                   \
            SPLIT(MPI_File_##verb##_ordered, DATA);                                \
    }

int carry_out(const Step& step, const Transfer& transfer, MPI_Status& status) {
    MPI_File file = transfer.file;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;
    if (step.act == Act::write) {
        EVERY_WAY_TO(write)
    }
    EVERY_WAY_TO(read)
}

#undef CALL
#undef DATA
#undef WAITED
#undef SPLIT

}  // namespace harness::files
