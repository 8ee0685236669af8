#include "every_way.hpp"

namespace harness::files {

#define DATA transfer.buffer, transfer.count, transfer.type
#define STARTED(name, ...) outcome = {#name, TRIED(name, transfer.file, __VA_ARGS__)}
#define BLOCKING(name, ...) return STARTED(name, __VA_ARGS__, transfer.status)
#define WAITED(name, ...)                                                \
    STARTED(name, __VA_ARGS__, into(request, "MPI_Request", "request")); \
    return outcome.code != MPI_SUCCESS ? outcome : then(TRIED(MPI_Wait, address_of(request), transfer.status))
// A split call that has failed to begin is ended all the same, as the other ranks end theirs.
#define SPLIT(name, ...)                \
    STARTED(name##_begin, __VA_ARGS__); \
    return then(TRIED(name##_end, transfer.file, transfer.buffer, transfer.status))

#define EVERY_MANNER(plain, nonblocking_plain, gathered, nonblocking_gathered, ...) \
    switch (step.manner) {                                                          \
        case Manner::independent:                                                   \
            BLOCKING(plain, __VA_ARGS__);                                           \
        case Manner::nonblocking:                                                   \
            WAITED(nonblocking_plain, __VA_ARGS__);                                 \
        case Manner::collective:                                                    \
            BLOCKING(gathered, __VA_ARGS__);                                        \
        case Manner::split:                                                         \
            SPLIT(gathered, __VA_ARGS__);                                           \
        default:                                                                    \
            WAITED(nonblocking_gathered, __VA_ARGS__);                              \
    }

// No ordered call is nonblocking, and the model lets no step ask for one.
#define EVERY_WAY_TO(verb, nonblocking_verb)                                                     \
    if (step.pointer == Pointer::explicit_offset) {                                              \
        EVERY_MANNER(verb##_at, nonblocking_verb##_at, verb##_at_all, nonblocking_verb##_at_all, \
                     transfer.offset, DATA)                                                      \
    }                                                                                            \
    if (step.pointer == Pointer::individual) {                                                   \
        EVERY_MANNER(verb, nonblocking_verb, verb##_all, nonblocking_verb##_all, DATA)           \
    }                                                                                            \
    EVERY_MANNER(verb##_shared, nonblocking_verb##_shared, verb##_ordered, nonblocking_verb##_shared, DATA)

Outcome carry_out(const Step& step, const Transfer& transfer) {
    Spelled<MPI_Request> request{MPI_REQUEST_NULL};
    Outcome outcome{};
    const auto then = [&](int code) {
        return outcome.code != MPI_SUCCESS ? outcome : Outcome{outcome.call, code};
    };
    if (step.act == Act::write) {
        EVERY_WAY_TO(MPI_File_write, MPI_File_iwrite)
    }
    EVERY_WAY_TO(MPI_File_read, MPI_File_iread)
}

#undef DATA
#undef WAITED
#undef SPLIT

}  // namespace harness::files
