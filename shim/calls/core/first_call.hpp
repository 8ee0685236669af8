// The words for the first call that meets a defect: which call it is, on what, and where the program made it.
#pragma once

#include "core/library.hpp"
#include "runtime/exposure.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

// The PMPI_ name of the last hook through which this thread has entered a mend.
inline PER_THREAD const char* last_hook = nullptr;

// What a call works on: a file, a window or neither.
struct Subject {
    std::string_view path;
    const MPI_Win* window = nullptr;

    Subject(std::string_view path, const MPI_Win* window = nullptr) : path(path), window(window) {}
    Subject(const char* path) : path(path) {}
    Subject(const MPI_Win& window) : window(&window) {}
};

// Of the call on a file that this thread is in, or else empty. files/ defines it.
std::string_view path_of_current_call();

template <typename Call, typename = void>
inline constexpr bool has_a_file = false;
template <typename Call>
inline constexpr bool has_a_file<Call, std::void_t<decltype(std::declval<Call>().file.name())>> = true;

template <typename Call, typename = void>
inline constexpr bool has_a_window = false;
template <typename Call>
inline constexpr bool has_a_window<Call, std::enable_if_t<std::is_same_v<decltype(Call::window), MPI_Win>>> =
    true;

template <typename Call>
std::string_view path_in([[maybe_unused]] const Call& call) {
    if constexpr (has_a_file<Call>) {
        return call.file.name();
    } else {
        return has_a_window<Call> ? std::string_view() : path_of_current_call();
    }
}

template <typename Call>
const MPI_Win* window_in([[maybe_unused]] const Call& call) {
    if constexpr (has_a_window<Call>) {
        return &call.window;
    } else {
        return nullptr;
    }
}

// After MPI_Init_thread. The first walk up a stack loads the unwinder, which a thread's small stack may not
// bear.
void prepare_to_describe_calls();

// It reads the call and its place from the stack.
void describe_current_call(FirstCall& first, Subject subject);

void add_subject(ShortText& text, Subject subject);

// Each adds to what describe_current_call has said.
void add_type(FirstCall& first, MPI_Datatype type);
void add_reduction(FirstCall& first, MPI_Op op, MPI_Datatype type);

// A family overloads this for the calls whose arguments tell more.
template <typename Call>
void add_arguments(FirstCall& /*first*/, const Call& /*call*/) {}

}  // namespace shim
