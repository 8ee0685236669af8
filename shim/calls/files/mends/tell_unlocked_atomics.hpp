// Tells a job whose contiguous collective write in atomic mode takes no lock under ROMIO, as with the hint
// `romio_cb_write=disable`.
//
// Without that hint ROMIO writes so if it takes the ranks' ranges to lie apart. But it compares only
// neighbours, so it misses an overlap across a rank that writes nothing, and one of a single byte.
#pragma once

#include <utility>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellUnlockedAtomics : KeepsForEachFile<bool /* whether the hint is set */> {
    static constexpr std::string_view name = "tell-unlocked-atomics";

    using KeepsForEachFile::note;

    static void note(const HintsChanged& changed) { forget(changed.file); }

    static int follow(const InnerGathering& gathering, Rest<InnerGathering> rest) {
        const int code = rest(gathering);
        const File* const file = current_call.file;
        if (code == MPI_SUCCESS && current_call.step == Step::write && file->is_atomic &&
            gathering.count == 1 && size_of(gathering.type) == sizeof(std::int64_t)) {
            const auto* const lasts = static_cast<const std::int64_t*>(gathering.result);
            const std::int64_t* const firsts = std::exchange(ranges().firsts, lasts);
            if (firsts != nullptr && ranges().gatherings == 1) {
                int own = 0;
                REAL(Comm_rank)(gathering.communicator, &own);
                const Span range{firsts[own], lasts[own] + 1};
                for (int rank = 0; rank < file->ranks; ++rank) {
                    ranges().overlap |=
                        rank != own && range.within({firsts[rank], lasts[rank] + 1}).size() > 0;
                }
            }
            ++ranges().gatherings;
        }
        return code;
    }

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
        if (ranges().overlap || (is_set != nullptr && *is_set)) {
            tell<TellUnlockedAtomics>("romio-atomic-write-unlocked", file.name(),
                                      "where the ranks' writes overlap, their data may be mixed");
        }
        return code;
    }

private:
    struct Ranges {
        const std::int64_t* firsts = nullptr;
        int gatherings = 0;
        bool overlap = false;
    };

    static Ranges& ranges() { return state_of_call<Ranges>(); }
};

}  // namespace shim
