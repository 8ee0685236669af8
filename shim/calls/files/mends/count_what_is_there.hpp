// Corrects the status of a read that has met the end of the file, where the library would count all that was
// asked for. Where an aggregator of ompio meets it, the other ranks cannot know: they get zeros in place of
// junk, and the job is told.
//
// It goes by the library's own reads. The first begins at the first byte that is wanted, and one that falls
// short shows the end. An aggregator of ROMIO passes that on by inverting the sizes that it sends next.
#pragma once

#include <cstring>

#include "core/head_count.hpp"
#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct CountWhatIsThere : Mend {
    static constexpr std::string_view name = "count-what-is-there";
    static constexpr Reach reach = Reach::partly_collective;

    static int follow(const Aftermath& after, Rest<Aftermath> rest) {
        const FileTransfer& read = after.call;
        const int code = rest(after);
        if (code != MPI_SUCCESS || read.writes ||
            (current_call.end_of_file == unknown && state().end == unknown) || current_call.read_error != 0 ||
            !is_miscounted(read) || is_patched(read.file)) {
            return code;
        }
        const MPI_Count bytes = bytes_there(read);
        if (bytes == unknown) {
            tell_of(read.file);
        } else if (bytes < read.bytes()) {
            expose_as<CountWhatIsThere>(defect_in(read.file), read.file.name(), true, Certainty::seen);
            return is_on<CountWhatIsThere>() ? (count(name), read.set_count(bytes)) : code;
        }
        return code;
    }

    static int follow(const InnerExchange& exchange, Rest<InnerExchange> rest) {
        if (current_call.step != Step::read || !current_call.has_counted_rounds || exchange.count != 1 ||
            exchange.source == MPI_IN_PLACE || !is_on<CountWhatIsThere>()) {
            return rest(exchange);
        }
        const int ranks = current_call.file->ranks;
        const MPI_Count width = size_of(exchange.type);
        const bool has_news = is_alone_in_knowing() && all_are_guarded(exchange.communicator);
        invert(exchange.source, has_news ? ranks * width : 0);
        const int code = rest(exchange);
        invert(exchange.source, has_news ? ranks * width : 0);
        bool is_met = false;
        for (int rank = 0; rank < ranks; ++rank) {
            const char* const size = static_cast<const char*>(exchange.result) + rank * width;
            if ((width == sizeof(int) ? *reinterpret_cast<const int*>(size)
                                      : *reinterpret_cast<const MPI_Count*>(size)) < 0) {
                invert(size, width);
                is_met = true;
            }
        }
        if (is_met) {
            count(name);
            const std::int64_t end = has_news ? current_call.end_of_file : INT64_MAX;
            REAL(Allreduce)(&end, &state().end, 1, MPI_INT64_T, MPI_MIN, exchange.communicator);
            current_call.is_eventful = true;
        }
        return code;
    }

    // An aggregator's buffer is the library's own. Only a read that gives nothing proves the end, and ompio
    // makes none.
    static ssize_t follow(const Shortfall<SystemRead>& fall, Rest<Shortfall<SystemRead>> rest) {
        const SystemRead& read = fall.call;
        ssize_t done = rest(fall);
        if (fall.result == 0 && !read.is_of_current_call() && read.file.reads_in_rounds()) {
            tell_of(read.file);
        }
        const bool is_ompio = read.file.back_end == BackEnd::ompio;
        if (fall.result < 0 || (done > 0 && !is_ompio) || !read.is_of_current_call() ||
            current_call.step != Step::read || !current_call.gathers() || !is_on<CountWhatIsThere>() ||
            is_patched(read.file)) {
            return done;
        }
        count(name);
        iovec piece{};
        for (ssize_t more = done; more > 0; done += more) {
            more = read.part(done, piece).attempt();
            if (more < 0 || done + more == read.size) {
                return more < 0 ? more : read.size;
            }
        }
        for (ssize_t next = done; next < read.size; next += static_cast<ssize_t>(piece.iov_len)) {
            read.part(next, piece);
            std::memset(piece.iov_base, 0, piece.iov_len);
        }
        return is_ompio ? read.size : done;
    }

    static ssize_t follow(const RequestShortfall& fall, Rest<RequestShortfall> rest) {
        if (fall.result >= 0 && !is_a_write(fall.request) && fall.file.reads_in_rounds()) {
            tell_of(fall.file);
        }
        return rest(fall);
    }

private:
    struct Agreed {
        std::int64_t end = unknown;
    };

    static Agreed& state() { return state_of_call<Agreed>(); }

    // The project's patch for ompio adds this function. It must see a read fall short, which zeros would
    // hide.
    static bool is_patched(const File& file) {
        return file.back_end == BackEnd::ompio &&
               asked_once([] { return find_next_definition("mca_common_ompio_read_for_group") != nullptr; });
    }

    static std::string_view defect_in(const File& file) {
        return file.back_end == BackEnd::ompio ? "ompio-counts-past-end" : "romio-counts-past-end";
    }

    static void tell_of(const File& file) {
        tell<CountWhatIsThere>(defect_in(file), file.name(),
                               "a read has passed the end, and its status may count all that was asked for");
    }

    static void invert(const void* bytes, MPI_Count size) {
        char* const first = static_cast<char*>(const_cast<void*>(bytes));
        std::transform(first, first + size, first, [](char byte) { return static_cast<char>(~byte); });
    }

    static bool is_alone_in_knowing() {
        const std::int64_t end = current_call.end_of_file;
        return end != unknown && (state().end == unknown || end < state().end);
    }

    // A count that is already too low is the library's own, and right. An aggregator that is alone in
    // knowing of the end speaks for the others.
    static bool is_miscounted(const FileTransfer& read) {
        if (current_call.gathers() && is_alone_in_knowing()) {
            return true;
        }
        return read.may_give_a_status() && read.bytes() > 0 &&
               (read.status == nullptr || bytes_in(*read.status) == read.bytes());
    }

    // ROMIO has moved the pointer behind all that was asked for, and counts every piece to find it.
    static MPI_Count bytes_there(const FileTransfer& read) {
        constexpr std::int64_t most_pieces = 1 << 26;
        const File& file = read.file;
        const std::int64_t end = current_call.gathers() ? state().end : current_call.end_of_file;
        if (!current_call.gathers()) {
            const bool is_known =
                current_call.first_read != unknown && current_call.manner != Manner::nonblocking_collective;
            return is_known ? file.bytes_in_view({current_call.first_read, end}) : unknown;
        }
        const MPI_Count before_end = !is_alone_in_knowing() && read.pointer != Pointer::shared
                                         ? file.bytes_in_view({0, end})
                                         : unknown;
        MPI_Offset place = read.offset;
        if (before_end == unknown ||
            (read.pointer == Pointer::individual &&
             ((!file.view.is_dense() && before_end / file.view.etype_size > most_pieces) ||
              REAL(File_get_position)(file.handle, &place) != MPI_SUCCESS))) {
            return unknown;
        }
        const MPI_Count first =
            place * file.view.etype_size - (read.pointer == Pointer::individual ? read.bytes() : 0);
        return std::max<MPI_Count>(before_end - first, 0);
    }
};

}  // namespace shim
