// Tells a job whose contiguous collective write in atomic mode takes no lock under ROMIO, as with the hint
// `romio_cb_write=disable`.
//
// Without that hint ROMIO writes so only once it has seen that the ranks' ranges lie apart.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellUnlockedAtomics : KeepsForEachFile<bool /* whether the hint is set */> {
    static constexpr std::string_view name = "tell-unlocked-atomics";

    using KeepsForEachFile::note;

    static void note(const HintsChanged& changed) { forget(changed.file); }

    static bool concerns(const FileTransfer& call) { return call.file.is_atomic; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const File& file = call.file;
        const int code = rest(call);
        if (!concerns(call) || file.back_end != BackEnd::romio || file.ranks == 1 ||
            (call.manner != Manner::collective && call.manner != Manner::split) ||
            !current_call.has_written || current_call.has_locked || current_call.gathers()) {
            return code;
        }
        bool* is_set = state_of(file);
        if (is_set == nullptr && (is_set = new_state_of(file)) != nullptr) {
            *is_set = file.has_hint("romio_cb_write", "disable");
        }
        if (is_set != nullptr && *is_set) {
            tell<TellUnlockedAtomics>("romio-atomic-write-unlocked", file.name(),
                                      "where the ranks' writes overlap, their data may be mixed");
        }
        return code;
    }
};

}  // namespace shim
