// Gives every rank `MPI_ERR_NO_MEM` when osc/sm finds no room for a window of over 1 MiB. It adds no message.
//
// When the first rank cannot create a window's segment, osc/sm returns at once, and leaves the other ranks
// waiting for the segment's name. So that rank creates a stand-in, with room for osc/sm's own state and a
// mark in its name. Every rank sees the mark as it attaches, frees the window, and returns an error. No
// message is added.
#pragma once

#include <cstring>
#include <utility>

#include "openmpi/other_calls.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/per_thread.hpp"
#include "runtime/text.hpp"

namespace shim {

struct FailTogether : Mend {
    static constexpr std::string_view name = "fail-together";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = knows_the_insides;
    static constexpr Reach reach = Reach::collective;

    static int follow(const Creation& call, Rest<Creation> rest) {
        const bool is_valid = call.communicator != nullptr && call.communicator != MPI_COMM_NULL;
        stage = call.allocates() && is_valid &&
                        (only_observes<FailTogether>() || all_are_guarded(call.communicator))
                    ? Stage::allocating
                    : Stage::outside;
        const int code = rest(call);
        if (std::exchange(stage, Stage::outside) != Stage::refused || code != MPI_SUCCESS) {
            return code;
        }
        log(name, "gave an error for", "a window without room");
        return call.take_back(MPI_ERR_NO_MEM);
    }

    static bool concerns(const SegmentCreation& /*call*/) { return stage == Stage::allocating; }

    static int follow(const SegmentCreation& call, Rest<SegmentCreation> rest) {
        const int result = rest(call);
        const std::string_view file = name_in(call.path);
        if (result == 0 || !starts_with(file, prefix)) {
            return result;
        }
        expose<FailTogether>(call);
        if (!is_on<FailTogether>() || call.size <= room_for_state) {
            return result;
        }
        const char* behind = file.data() + prefix.size();
        Text marked;
        marked << std::string_view(call.path, behind - call.path) << mark << behind;
        return rest({call.descriptor, marked.c_str(), room_for_state}) == 0 && is_stand_in(call.descriptor)
                   ? 0
                   : result;
    }

    static bool concerns(const SegmentAttach& /*call*/) { return stage == Stage::allocating; }

    static void* follow(const SegmentAttach& call, Rest<SegmentAttach> rest) {
        if (is_stand_in(call.descriptor)) {
            stage = Stage::refused;
        }
        return rest(call);
    }

private:
    static constexpr std::string_view prefix = "osc_sm.";
    static constexpr std::string_view mark = "rmaguard-refused.";
    static constexpr std::size_t room_for_state = 1 << 20;  // enough for 2000 ranks

    enum class Stage { outside, allocating, refused };
    static inline PER_THREAD Stage stage = Stage::outside;

    // The name follows a few numbers in opal_shmem_ds_t, which is longer than this on any system.
    static bool is_stand_in(const void* descriptor) {
        constexpr std::size_t searched = 256;
        return memmem(descriptor, searched, mark.data(), mark.size()) != nullptr;
    }
};

}  // namespace shim
