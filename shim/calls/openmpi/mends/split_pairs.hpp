// Sends padded pairs one at a time, and `MPI_SHORT_INT` as an integer, inside derived types too. Under
// osc/pt2pt, which reduces at the target, `MPI_SHORT_INT` in a derived type gets `MPI_ERR_TYPE` and a
// message.
//
// A value-and-index pair with padding takes more room than its data, and the components confuse the two.
// MPI_SHORT_INT has the padding in its middle, where a derived type is cut, so it travels as an 8-byte
// integer with reductions of our own. The other pairs go one at a time, and MPI promises atomicity only for
// each.
#pragma once

#include "core/array.hpp"
#include "openmpi/calls.hpp"
#include "openmpi/stand_in_type.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct SplitPairs : Mend {
    static constexpr std::string_view name = "split-pairs";

    // Only osc/rdma goes wrong without a reduction, where it copies a type as one run.
    static bool concerns(const Accumulation& call) {
        return call.locates() ||
               (call.kind == osc::rdma && (call.op == known::replace || call.op == known::no_op) &&
                !facts_of(call.target.type).is_contiguous(2));
    }

    static bool triggers(const Accumulation& call) {
        MPI_Datatype pair = concerns(call) && call.moves_data() ? element_of(call.target.type) : nullptr;
        if (pair == nullptr || facts_of(pair).is_contiguous(2)) {
            return false;
        }
        const bool is_short = pair == MPI_SHORT_INT;
        const bool has_several = call.target.bytes() > facts_of(pair).size;
        switch (call.kind) {
            case osc::rdma:
                return is_short || (call.is_plain() && has_several);
            case osc::ucx:
                return has_several && (!is_short || call.origin.type != pair);
            default:
                return is_short && (call.origin.type != pair || call.target.type != pair);
        }
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        if (call.kind == osc::pt2pt) {
            say_refused(name, "osc/pt2pt cannot reduce MPI_SHORT_INT in a derived type. Use MPI_2INT");
            return MPI_ERR_TYPE;
        }
        MPI_Datatype pair = element_of(call.target.type);
        Accumulation plain = call.in_general_form();
        if (call.kind == osc::rdma && pair != MPI_SHORT_INT) {
            StandInType target;  // It walks a derived type pair by pair.
            target.gather(plain.target, 0);
            plain.origin = call.reads_origin() ? call.origin : call.result;  // 4.0 walks an unused one too.
            return rest(plain);
        }
        if (call.target.bytes() / facts_of(pair).size > INT32_MAX) {
            say_refused(name, "this MPI cannot reduce so many padded pairs in one call");
            return MPI_ERR_COUNT;
        }
        const auto pairs = static_cast<Count>(call.target.bytes() / facts_of(pair).size);
        const auto room = static_cast<std::size_t>(pairs * facts_of(pair).extent());
        const Array<char> staged = array_of<char>(2 * room);
        const Array<MPI_Aint> offsets = array_of<MPI_Aint>(pairs);
        if (!staged || !offsets || !list_offsets(call.target, {nullptr, pairs, pair}, offsets.get())) {
            return MPI_ERR_NO_MEM;
        }
        plain.origin = {staged.get(), pairs, pair};
        plain.result = {staged.get() + room, pairs, call.fetches() ? pair : nullptr};
        plain.target = {nullptr, pairs, pair};
        int code = call.reads_origin() ? copy(call.origin, plain.origin) : MPI_SUCCESS;
        if (code == MPI_SUCCESS) {
            code = pair == MPI_SHORT_INT
                       ? as_integers(plain, call.target.type == pair ? nullptr : offsets.get(), rest)
                       : one_by_one(plain, offsets.get(), rest);
        }
        return code == MPI_SUCCESS && call.fetches() ? copy(plain.result, call.result) : code;
    }

private:
    struct ShortInt {
        short value;
        int index;
    };

    // `direction` is 1 for the greater value, -1 for the lesser, and 0 to replace.
    template <int direction>
    static void reduce_short_ints(const void* origin, void* target, int* count, MPI_Datatype*, void*) {
        for (int element = 0; element < *count; ++element) {
            const ShortInt& theirs = static_cast<const ShortInt*>(origin)[element];
            ShortInt& ours = static_cast<ShortInt*>(target)[element];
            const int lead = (theirs.value - ours.value) * direction;
            if (direction == 0 || lead > 0 || (lead == 0 && theirs.index < ours.index)) {
                ours.value = theirs.value;
                ours.index = theirs.index;
            }
        }
    }

    // The library walks two sides that are at address 0, and shows a reduction of ours where each run starts.
    // One run of each pair starts at a known place in it: at the index of MPI_SHORT_INT, or else at the
    // value.
    static bool list_offsets(const Side& target, const Side& in_a_row, MPI_Aint* offsets) {
        static PER_THREAD MPI_Aint* list;
        static OwnReduction note_run([](const void* origin, void* place, int*, MPI_Datatype* pair, void*) {
            const Word start = *pair == MPI_SHORT_INT ? offsetof(ShortInt, index) : 0;
            const Word extent = facts_of(*pair).extent();
            if (reinterpret_cast<Word>(origin) % extent == start) {
                list[reinterpret_cast<Word>(origin) / extent] =
                    static_cast<MPI_Aint>(reinterpret_cast<Word>(place) - start);
            }
        });
        if (target.type == in_a_row.type) {
            for (Count element = 0; element < target.count; ++element) {
                offsets[element] = static_cast<MPI_Aint>(element) * facts_of(target.type).extent();
            }
            return true;
        }
        list = offsets;
        return note_run.handle() != nullptr && reduce(in_a_row, target, note_run.handle()) == MPI_SUCCESS;
    }

    // The components have used the staged sides by the time they return. `offsets` is null for pairs in a
    // row.
    static int as_integers(Accumulation call, const MPI_Aint* offsets, Rest<Accumulation> rest) {
        static OwnReduction maxloc(reduce_short_ints<1>);
        static OwnReduction minloc(reduce_short_ints<-1>);
        static OwnReduction replace(reduce_short_ints<0>);
        if (call.reads_origin()) {
            call.op =
                (call.op == known::replace ? replace : (call.op == known::maxloc ? maxloc : minloc)).handle();
        }
        call.origin.type = call.target.type = MPI_UINT64_T;
        // Given no result, osc/rdma 4.1 allocates one for its atomics, and loses it.
        call.result.type = call.fetches() || call.kind == osc::rdma ? MPI_UINT64_T : nullptr;
        StandInType target;
        if (offsets != nullptr) {
            target.scatter(call.target, offsets);
        }
        return call.op != nullptr ? rest(call) : MPI_ERR_NO_MEM;
    }

    // The target's unit is not known here, so a type carries each pair's offset.
    static int one_by_one(const Accumulation& call, const MPI_Aint* offsets, Rest<Accumulation> rest) {
        const MPI_Aint extent = facts_of(call.target.type).extent();
        int code = MPI_SUCCESS;
        for (Count element = 0; element < call.target.count && code == MPI_SUCCESS; ++element) {
            Accumulation one = call;
            one.origin.count = one.result.count = one.target.count = 1;
            one.origin.buffer += element * extent;
            one.result.buffer += element * extent;
            one.request = element + 1 == call.target.count ? call.request : nullptr;
            StandInType offset;
            offset.gather(one.target, offsets[element]);
            code = rest(one);
        }
        return code;
    }
};

}  // namespace shim
