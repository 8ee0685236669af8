// Switches ompio's data sieving off for a collective read in which one rank's piece ends inside another's.
//
// An aggregator sorts the pieces by where they begin, and reads up to where the last one ends. Each rank
// sorts the whole list first, which shows whether some other piece ends later.
#pragma once

#include <algorithm>
#include <utility>

#include "files/calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

struct HasOwnRoundSize {};

struct ReadWithoutSieve : KeepsForEachFile<HasOwnRoundSize> {
    static constexpr std::string_view name = "read-without-sieve";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    using KeepsForEachFile::note;

    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        const File* const file =
            code == MPI_SUCCESS && opening.info != MPI_INFO_NULL ? file_of(*opening.handle) : nullptr;
        if (int length = 0, is_there = 0;
            file != nullptr &&
            REAL(Info_get_valuelen)(opening.info, "cb_buffer_size", &length, &is_there) == MPI_SUCCESS &&
            is_there != 0) {
            new_state_of(*file);
        }
        return code;
    }

    static bool concerns(const FileTransfer& call) {
        return !call.writes && call.manner == Manner::collective;
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const int code = rest(call);
        if (bool* const sieves = std::exchange(switched_off, nullptr); sieves != nullptr && --reads == 0) {
            *sieves = true;
        }
        return code;
    }

    static void note(const SortedPieces& sorted) {
        if (current_call.step != Step::read || !is_cut_short(sorted)) {
            return;
        }
        bool* const sieves = ompio_setting<bool>("fbtl_posix_read_datasieving");
        if (sieves == nullptr || (!*sieves && reads == 0)) {
            return;
        }
        expose<ReadWithoutSieve>(sorted);
        if (is_on<ReadWithoutSieve>() && switched_off == nullptr) {
            count(name);
            ++reads;
            *(switched_off = sieves) = false;
        }
    }

private:
    static inline std::atomic<int> reads{0};  // of all threads, that need it off
    // It outlives a call that an error handler has left, so that the next one switches sieving on again.
    static inline PER_THREAD bool* switched_off;

    // Pieces that begin together may come in any order. A list that takes several rounds or several reads may
    // be cut anywhere, even inside a piece, so then any overlap counts.
    static bool is_cut_short(const SortedPieces& sorted) {
        const Span last = sorted[sorted.count - 1];
        std::int64_t end = 0;
        std::int64_t last_end = last.end;
        std::int64_t bytes = 0;
        bool overlap = false;
        for (int place = 0; place < sorted.count; ++place) {
            const Span piece = sorted[place];
            overlap = overlap || piece.first < end;
            end = std::max(end, piece.end);
            bytes += piece.size();
            last_end = piece.first == last.first ? std::min(last_end, piece.end) : last_end;
        }
        return overlap && (last_end < end || std::max(bytes, end - sorted[0].first) > bytes_in_a_round());
    }

    static std::int64_t bytes_in_a_round() {
        const int* const usual = ompio_setting<int>("io_ompio_bytes_per_agg");
        return state_of(*current_call.file) != nullptr || usual == nullptr ? 0 : *usual;
    }
};

}  // namespace shim
