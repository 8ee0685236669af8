// Gives ROMIO a flat list of bytes in place of a view's or a buffer's datatype that it would take apart
// wrongly.
//
// ROMIO marks the bounds of a subarray, a distributed array and the outermost resized type with empty entries
// in its list of pieces, and miscounts those when it repeats them for an indexed type. It also moves the data
// of a resized type by its lower bound, and loses the place of a block of no length.
#pragma once

#include <algorithm>

#include "files/calls.hpp"

namespace shim {

struct FlattenTypes : Mend {
    static constexpr std::string_view name = "flatten-types";

    static bool triggers(const ViewChange& change) {
        return change.file.back_end == BackEnd::romio && change.displacement >= 0 &&
               is_misread(change.filetype);
    }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        const Runs runs(change.filetype, Measure::bytes);
        const MPI_Aint shift = runs.least_offset();
        if (!runs || shift < 0) {
            return rest(change);
        }
        return change.replace_with(
            {change.displacement + shift, change.etype, runs.as_flat_type(shift), change.representation},
            rest);
    }

    static bool concerns(const FileTransfer& call) {
        return !is_new && call.file.back_end == BackEnd::romio && may_be_derived(call.type);
    }

    // convert-external32 takes the types of such a file.
    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.is_valid() && !call.file.view.is_external32 &&
               is_known_as_misread(call.type);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        const Runs runs(call.type, Measure::bytes);
        const MPI_Aint shift = runs.least_offset();
        FileTransfer flat = call;
        flat.buffer = static_cast<char*>(call.buffer) + shift;
        flat.type = runs ? runs.as_flat_type(shift) : MPI_DATATYPE_NULL;
        if (flat.type == MPI_DATATYPE_NULL) {
            return rest(call);
        }
        return carry_out_and_then(flat, rest,
                                  [type = flat.type](MPI_Status& /*status*/) mutable { release_type(type); });
    }

private:
    // It only refuses some views that are resized to a lower bound.
    static constexpr bool is_new = !is_open_mpi && release >= version(5, 0);
    static constexpr bool is_old = is_open_mpi && release < version(5, 0);
    // It miscounts marks in any type, and gets a distributed array wrong by itself.
    static constexpr bool is_older = is_open_mpi && release < version(4, 1);

    struct Shape {
        bool has_marks = false;  // of its bounds
        bool is_misread = false;
    };

    // MPICH's own handles say whether they are built in.
    static bool may_be_derived([[maybe_unused]] MPI_Datatype type) {
        return is_open_mpi || has_standard_abi || !knows_the_insides || ((Word)type >> 30U & 3U) != 1;
    }

    static bool is_contiguous(MPI_Datatype type) {
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        MPI_Count first = 0;
        MPI_Count span = 0;
        REAL(Type_get_extent_x)(type, &lower, &extent);
        REAL(Type_get_true_extent_x)(type, &first, &span);
        return first == 0 && span == extent && size_of(type) == extent;
    }

    static Shape shape_of(MPI_Datatype type, bool is_inside_resized) {
        const Contents contents(type);
        const MPI_Count* const numbers = contents.integers.get();
        Shape shape;
        bool is_inner_contiguous = true;
        for (MPI_Count member = 0; member < contents.type_count && !shape.is_misread; ++member) {
            MPI_Datatype inner = contents.types[member];
            if (is_named(inner) || (member > 0 && inner == contents.types[member - 1])) {
                continue;
            }
            const Shape part =
                shape_of(inner, is_inside_resized || contents.combiner == MPI_COMBINER_RESIZED);
            const bool is_left_out = contents.combiner == MPI_COMBINER_STRUCT && numbers[1 + member] == 0;
            shape = {shape.has_marks || part.has_marks, part.is_misread || is_left_out};
            is_inner_contiguous = is_inner_contiguous && is_contiguous(inner);
        }
        const bool minds_no_size =
            !is_inner_contiguous || (is_old && contents.combiner != MPI_COMBINER_CONTIGUOUS);
        shape.is_misread = shape.is_misread || (minds_no_size && size_of(type) == 0);
        if (is_new) {
            return {false, shape.is_misread ||
                               (contents.combiner == MPI_COMBINER_RESIZED && contents.addresses[0] != 0)};
        }
        if (is_older && (shape.has_marks || contents.combiner == MPI_COMBINER_DARRAY)) {
            return {true, true};
        }
        switch (contents.combiner) {
            case MPI_COMBINER_RESIZED:
                return {shape.has_marks || !is_inside_resized || is_older,
                        shape.is_misread || contents.addresses[0] != 0};
            case MPI_COMBINER_SUBARRAY:
            case MPI_COMBINER_DARRAY:
                return {true, shape.is_misread};
            case MPI_COMBINER_INDEXED:
            case MPI_COMBINER_HINDEXED: {
                const MPI_Count* const lengths = numbers + 1;
                const bool repeats = numbers[0] > 1 || (numbers[0] == 1 && lengths[0] > 1);
                const bool has_empty_block = std::count(lengths, lengths + numbers[0], 0) > 0;
                return {shape.has_marks, shape.is_misread || (shape.has_marks && repeats) ||
                                             (!is_inner_contiguous && has_empty_block)};
            }
            default:
                return shape;
        }
    }

    static bool is_misread(MPI_Datatype type) { return !is_named(type) && shape_of(type, false).is_misread; }

    // A buffer's type is used again and again, so the answer is kept with it. A key does not outlive a
    // session.
    static bool is_known_as_misread(MPI_Datatype type) {
        static std::atomic<int> key{MPI_KEYVAL_INVALID};
        if (is_named(type) || !has_world()) {
            return is_misread(type);
        }
        if (int made = 0; key == MPI_KEYVAL_INVALID) {
            const auto copy_nothing = [](MPI_Datatype, int, void*, void*, void*, int* copies) {
                return *copies = 0;
            };
            const auto delete_nothing = [](MPI_Datatype, int, void*, void*) { return 0; };
            REAL(Type_create_keyval)(copy_nothing, delete_nothing, &made, nullptr);
            key = made;
        }
        void* answer = nullptr;
        int is_kept = 0;
        if (REAL(Type_get_attr)(type, key, &answer, &is_kept); is_kept == 0) {
            answer = is_misread(type) ? &key : nullptr;
            REAL(Type_set_attr)(type, key, answer);
        }
        return answer != nullptr;
    }
};

}  // namespace shim
