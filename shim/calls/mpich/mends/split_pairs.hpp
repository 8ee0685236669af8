// Fetches padded pairs one at a time, and lays out those of a derived type as Intel MPI expects them. An
// `MPI_SHORT_INT` that would travel in a message gets `MPI_ERR_TYPE` and a message.
//
// The library packs the origin's pairs, and then reduces them as if they still had their padding. One pair
// alone is the same either way, except MPI_SHORT_INT, whose padding is in its middle. No call gets that one
// through a message whole.
#pragma once

#include <tuple>

#include "core/datatypes.hpp"
#include "mpich/anatomy.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct SplitPairs : Mend {
    static constexpr std::string_view name = "split-pairs";

    template <typename Call, typename = decltype(type_in(std::declval<Call>()))>
    static bool concerns(const Call& call) {
        return (call.op == MPI_MAXLOC) | (call.op == MPI_MINLOC) |
               ((call.op == MPI_REPLACE) & !is_built_in(type_in(call)));
    }

    static int follow(const FetchAndOp& call, Rest<FetchAndOp> rest) {
        if (!concerns(call) || call.type != MPI_SHORT_INT || call.rank == MPI_PROC_NULL) {
            return rest(call);
        }
        const Way way = way_of(call, 1, call.type, 1);
        if (way.code != MPI_SUCCESS) {
            return way.code;
        }
        return way.is_a_message && mends(call) ? refuse(call.window) : rest(call);
    }

    static int follow(const Accumulate& call, Rest<Accumulate> rest) { return reduce(call, rest); }
    static int follow(const Fetch& call, Rest<Fetch> rest) { return reduce(call, rest); }

private:
    struct ShortPair {
        short value;
        int index;
    };

    template <typename Call>
    static bool mends(const Call& call) {
        expose<SplitPairs>(call);
        if (is_on<SplitPairs>()) {
            count(name);
        }
        return is_on<SplitPairs>();
    }

    static int fail(MPI_Win window, int code) {
        REAL(Win_call_errhandler)(window, code);
        return code;
    }

    static int refuse(MPI_Win window) {
        say_refused(name, "an accumulate of MPI_SHORT_INT outside shared memory. Use MPI_2INT");
        return fail(window, MPI_ERR_TYPE);
    }

    template <typename Call>
    static int reduce(const Call& call, Rest<Call> rest) {
        if (!concerns(call) || call.rank == MPI_PROC_NULL || call.target_count <= 0 ||
            call.origin_count <= 0 || call.target_type == MPI_DATATYPE_NULL ||
            call.origin_type == MPI_DATATYPE_NULL) {
            return rest(call);
        }
        MPI_Datatype pair = anatomy_of(call.target_type).element;
        if (pair == MPI_DATATYPE_NULL || is_built_in(pair) || anatomy_of(pair).is_plainly_contiguous) {
            return rest(call);
        }
        const MPI_Count pairs = call.target_count * size_of(call.target_type) / size_of(pair);
        if (pair == MPI_SHORT_INT && pairs > 0) {
            const Way way = way_of(call, call.target_count, call.target_type, pairs);
            if (way.code != MPI_SUCCESS) {
                return way.code;
            }
            if (way.is_a_message) {
                return mends(call) ? refuse(call.window) : rest(call);
            }
            return call.origin_type != pair && mends(call) ? from_an_array(call, pairs, rest) : rest(call);
        }
        if constexpr (std::is_same_v<Call, Fetch>) {
            return pairs > 1 && mends(call) ? one_at_a_time(call, pair, pairs, rest) : rest(call);
        } else {
            const bool is_misread = pairs > 1 && call.origin_type != pair && call.target_type == pair;
            return is_misread && mends(call) ? to_a_derived_type(call, rest) : rest(call);
        }
    }

    struct Way {
        bool is_a_message = false;
        int code = MPI_SUCCESS;  // An error is in the call's own target, and the handler has already run.
    };

    // No call says which way an accumulate takes. But only through shared memory is a fetch complete when its
    // call returns. The answer to one that is not comes later, so its buffer is never freed.
    template <typename Call>
    static Way way_of(const Call& call, MPI_Count count, MPI_Datatype type, MPI_Count pairs) {
        for (const short mark : {short{0}, short{1}}) {
            Array<ShortPair> found = array_of<ShortPair>(pairs);
            if (!found) {
                return {};
            }
            found[pairs - 1].value = mark;
            const Fetch probe{
                MPI_VERSION >= 4,  nullptr, 0,    MPI_SHORT_INT, found.get(), pairs, MPI_SHORT_INT, call.rank,
                call.displacement, count,   type, MPI_NO_OP,     call.window};
            if (const int code = probe.start(); code != MPI_SUCCESS || found[pairs - 1].value != mark) {
                return {false, code};
            }
            std::ignore = found.release();
        }
        return {true};
    }

    // For shared memory, where the call is done with its origin when it returns.
    template <typename Call>
    static int from_an_array(Call call, MPI_Count pairs, Rest<Call> rest) {
        const auto array = array_of<ShortPair>(pairs);
        const auto packed = array_of<ShortPair>(pairs);
        const auto bytes = static_cast<int>(pairs * sizeof(ShortPair));
        int written = 0;
        int read = 0;
        if (!array || !packed || pairs > INT32_MAX / MPI_Count{sizeof(ShortPair)}) {
            return fail(call.window, MPI_ERR_NO_MEM);
        }
        REAL(Pack)
        (call.origin, int(call.origin_count), call.origin_type, packed.get(), bytes, &written, MPI_COMM_SELF);
        REAL(Unpack)(packed.get(), bytes, &read, array.get(), int(pairs), MPI_SHORT_INT, MPI_COMM_SELF);
        call.origin = array.get();
        call.origin_count = pairs;
        call.origin_type = MPI_SHORT_INT;
        return rest(call);
    }

    // Towards a derived type the library knows that the origin is packed.
    static int to_a_derived_type(Accumulate call, Rest<Accumulate> rest) {
        call.target_type = placed_at(0, call.target_type);
        const int code = rest(call);
        REAL(Type_free)(&call.target_type);
        return code;
    }

    static MPI_Datatype placed_at(MPI_Aint offset, MPI_Datatype pair) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        REAL(Type_create_hindexed_block)(1, 1, &offset, pair, &type);
        REAL(Type_commit)(&type);
        return type;
    }

    // Gives the offsets of the pairs in some copies of a type.
    class Places {
    public:
        Places(MPI_Datatype type, MPI_Datatype pair) : runs_(type), size_(size_of(pair)) {}

        explicit operator bool() const { return runs_ && runs_.begin() != runs_.end(); }

        MPI_Aint next() {
            const MPI_Aint offset = copy_ * runs_.extent() + run_->offset + inside_;
            if ((inside_ += size_) >= run_->size) {
                inside_ = 0;
                if (++run_ == runs_.end()) {
                    run_ = runs_.begin();
                    ++copy_;
                }
            }
            return offset;
        }

    private:
        Runs runs_;
        MPI_Aint size_;
        const Run* run_ = runs_.begin();
        MPI_Aint inside_ = 0;
        MPI_Aint copy_ = 0;
    };

    // MPI promises atomicity only for each pair. The last one carries the request.
    static int one_at_a_time(const Fetch& call, MPI_Datatype pair, MPI_Count pairs, Rest<Fetch> rest) {
        Places origin(call.origin_type, pair);
        Places result(call.result_type, pair);
        Places target(call.target_type, pair);
        if (!origin || !result || !target) {
            say_refused(name, "a fetch of padded pairs whose types cannot be taken apart");
            return fail(call.window, MPI_ERR_TYPE);
        }
        int code = MPI_SUCCESS;
        for (MPI_Count left = pairs; left > 0 && code == MPI_SUCCESS; --left) {
            Fetch one = call;
            one.origin = static_cast<const char*>(call.origin) + origin.next();
            one.result = static_cast<char*>(call.result) + result.next();
            one.origin_count = one.result_count = one.target_count = 1;
            one.origin_type = one.result_type = pair;
            one.target_type = placed_at(target.next(), pair);
            one.request = left == 1 ? call.request : nullptr;
            code = one.request != nullptr ? REAL(Win_flush_local)(call.rank, call.window) : MPI_SUCCESS;
            code = code == MPI_SUCCESS ? rest(one) : code;
            REAL(Type_free)(&one.target_type);
        }
        return code;
    }
};

}  // namespace shim
