// Leaves the other aggregators' parts of the file out of what an aggregator of ompio writes back after
// sieving.
//
// An aggregator that sieves reads a range, changes its own pieces and writes all back. Only from 5.0.11 on
// does it take a lock, and that may fail, or hold on one host alone. The parts are stripes, and the
// aggregator of the first may also have the last, so that all others lie in its gap. Each rank sorts the
// pieces of every aggregator, which shows where that gap is.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/damage.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct WriteWithoutSieve : Mend {
    static constexpr std::string_view name = "write-without-sieve";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    static void note(const SortedPieces& sorted) {
        Span part{sorted[0].first, sorted[sorted.count - 1].end};
        if (part.size() > state().widest.size()) {
            std::swap(part, state().widest);
        }
        state().others = part.size() > 0 ? state().others.joined_with(part) : state().others;
    }

    static int follow(const SystemLock& lock, Rest<SystemLock> rest) {
        const int result = rest(lock);
        state().is_locked = takes_a_lock && result == 0 && lock.range.l_type == F_WRLCK;
        return result;
    }

    // Since 5.0 ompio reads again for the rest of a read that has met the end.
    static bool concerns(const SystemRead& /*read*/) { return current_call.step == Step::write; }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        const ssize_t result = rest(read);
        if (concerns(read) && spans_others(read) && read.place + read.size != state().end) {
            if (is_on<WriteWithoutSieve>()) {
                state().sieved = read.place;
                state().end = read.place + read.size;
                state().digest = digest_of_others(read);
            } else {
                expose_unless_locked(false);
            }
        }
        return result;
    }

    static bool concerns(const SystemWrite& /*write*/) { return current_call.last_read != unknown; }

    // To leave out bytes that are as they were read can lose nothing.
    static ssize_t follow(const SystemWrite& write, Rest<SystemWrite> rest) {
        if (write.place != state().sieved || !spans_others(write) || !is_on<WriteWithoutSieve>()) {
            return rest(write);
        }
        if (digest_of_others(write) != state().digest) {
            if (!state().is_locked) {
                tell<WriteWithoutSieve>(defect, write.file.name(),
                                        "one aggregator may have undone what another wrote");
            }
            return rest(write);
        }
        count(name);
        expose_unless_locked(true);
        const Span others = state().others;
        iovec piece{};
        const SystemWrite behind = write.part(others.end - write.place, piece);
        const iovec first{write.pieces->iov_base, static_cast<std::size_t>(others.first - write.place)};
        const SystemWrite before{
            write.forward, write.file, write.descriptor, &first, 1, write.place, others.first - write.place};
        const ssize_t result = rest(before);
        const ssize_t more = result == before.size ? rest(behind) : 0;
        return result != before.size ? result : more == behind.size ? write.size : std::min(more, result);
    }

private:
    static constexpr bool takes_a_lock =
        !is_catalogued("ompio-sieve-loses-writes") && release >= version(5, 0);
    static constexpr std::string_view defect =
        takes_a_lock ? "ompio-sieve-without-locks" : "ompio-sieve-loses-writes";

    struct State {
        Span widest;
        Span others;
        std::int64_t sieved = unknown;  // where the read began
        std::int64_t end = 0;
        std::uint64_t digest = 0;
        bool is_locked = false;
    };

    static State& state() { return state_of_call<State>(); }

    static void expose_unless_locked(bool is_cured) {
        if (!state().is_locked) {
            expose_as<WriteWithoutSieve>(defect, path_of_current_call(), is_cured);
        }
    }

    template <typename Call>
    static bool spans_others(const Call& call) {
        const Span others = state().others;
        return call.count == 1 && call.place != unknown && others.size() > 0 && call.place < others.first &&
               others.end < call.place + call.size;
    }

    template <typename Call>
    static std::uint64_t digest_of_others(const Call& call) {
        const Span others = state().others;
        return Digest()
            .add(static_cast<char*>(call.pieces->iov_base) + (others.first - call.place), others.size())
            .value();
    }
};

}  // namespace shim
