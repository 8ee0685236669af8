// Gives ROMIO a flat list of bytes in place of a view's or a buffer's datatype that it would take apart
// wrongly, or not at all.
//
// ROMIO marks the bounds of a subarray, a distributed array and the outermost resized type with empty entries
// in its list of pieces, and miscounts those when it repeats them for an indexed type. It also moves the data
// of a resized type by its lower bound, and loses the place of a block of no length. Since MPICH 4.1 it gets
// its list from the library, which miscounts some structs.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "runtime/digest.hpp"

namespace shim {

// The program's own, which MPI_File_get_view still gives.
struct GivenView {
    MPI_Offset displacement;
    MPI_Datatype filetype;
};

struct Lent {
    MPI_Datatype type;
    std::uint64_t digest;
    Lent* next;
};

// ROMIO's collective requests use a type without holding it, so one that nothing else keeps lasts until the
// close. No two threads make a collective call on one file at once.
struct LentTypes : KeepsForEachFile<Lent*> {
    // Gives the type, or else frees it and gives an equal one among the file's latest thousand.
    static MPI_Datatype take(const File& file, MPI_Datatype type) {
        const Runs runs(type);
        const std::size_t size = (runs.end() - runs.begin()) * sizeof(Run);
        const std::uint64_t digest =
            digest_of({reinterpret_cast<const char*>(runs.begin()), size}) + runs.extent();
        Lent** const first = state_of(file) != nullptr ? state_of(file) : new_state_of(file);
        int looks = 1000;
        for (Lent* lent = first != nullptr ? *first : nullptr; lent != nullptr && looks-- > 0;
             lent = lent->next) {
            if (lent->digest == digest && Runs(lent->type) == runs) {
                release_type(type);
                return lent->type;
            }
        }
        if (void* const memory = first != nullptr ? std::malloc(sizeof(Lent)) : nullptr) {
            *first = new (memory) Lent{type, digest, *first};
        }
        return type;
    }

    static void release(const File& file) {
        for (Lent** const first = state_of(file); first != nullptr && *first != nullptr;) {
            release_type((*first)->type);
            std::free(std::exchange(*first, (*first)->next));
        }
        forget(file);
    }
};

struct FlattenTypes : KeepsForEachFile<GivenView> {
    static constexpr std::string_view name = "flatten-types";

    static void note(const Closed& closed) {
        forget_view(closed.file);
        LentTypes::release(closed.file);
    }

    static bool triggers(const ViewChange& change) {
        return change.file.back_end == BackEnd::romio &&
               std::strcmp(change.representation, "external32") != 0 && !is_named(change.filetype) &&
               goes_wrong(change.filetype, true);
    }

    static std::string_view defect_of(const ViewChange& change) { return defect_in(change.filetype); }
    static std::string_view defect_of(const FileTransfer& call) { return defect_in(call.type); }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        Flat flat = flatten(change.filetype);
        if (flat.type == MPI_DATATYPE_NULL || flat.shift < 0 || change.displacement < 0) {
            release_type(flat.type);
            tell<FlattenTypes>(defect_of(change), change.file.name(),
                               "data may go to the wrong places in this view");
            return follow(change, rest);
        }
        ViewChange flattened = change;
        flattened.displacement += flat.shift;
        flattened.filetype = flat.type;
        const int code = follow(flattened, rest);
        release_type(flat.type);
        if (GivenView* const given = code == MPI_SUCCESS ? new_state_of(change.file) : nullptr) {
            *given = {change.displacement, copy_of(change.filetype)};
        }
        return code;
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        if (code == MPI_SUCCESS) {
            forget_view(change.file);
        }
        return code;
    }

    static int follow(const ViewQuery& query, Rest<ViewQuery> rest) {
        const int code = rest(query);
        if (const GivenView* given = code == MPI_SUCCESS ? state_of(query.file) : nullptr) {
            release_type(*query.filetype);
            *query.filetype = copy_of(given->filetype);
            *query.displacement = given->displacement;
        }
        return code;
    }

    static bool concerns(const FileTransfer& call) {
        return call.file.back_end == BackEnd::romio && may_be_derived(call.type);
    }

    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.is_valid() && call.count > 0 && !call.file.view.is_external32 &&
               !is_named(call.type) && is_known_as_misread(call.type);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        Study* const kept = kept_with(call.type);
        const bool was_kept = kept != nullptr && kept->is_flattened;
        Flat flat = was_kept ? kept->flat : flatten(call.type);
        if (flat.type == MPI_DATATYPE_NULL) {
            tell<FlattenTypes>(defect_of(call), call.file.name(),
                               "data may go to the wrong places in a buffer of this type");
            return rest(call);
        }
        const bool is_kept = was_kept || (kept != nullptr && kept->keep(flat));
        const bool is_lent = !is_kept && call.manner == Manner::nonblocking_collective;
        FileTransfer flattened = call;
        flattened.buffer = static_cast<char*>(call.buffer) + flat.shift;
        flattened.type = is_lent ? LentTypes::take(call.file, flat.type) : flat.type;
        const int code = rest(flattened);
        if (!is_kept && !is_lent) {
            release_type(flat.type);
        }
        return code;
    }

private:
    // Of the marks' faults, it only refuses some views that are resized to a lower bound.
    static constexpr bool is_new = !is_open_mpi && release >= version(5, 0);
    static constexpr bool is_old = is_open_mpi && release < version(5, 0);
    // It miscounts marks in any type, and gets a distributed array wrong by itself.
    static constexpr bool is_older = is_open_mpi && release < version(4, 1);

    static constexpr std::string_view defect = "romio-misreads-datatypes";
    static constexpr std::string_view defect_of_large_counts = "romio-large-count-types";
    static constexpr bool refuses_large_counts = is_catalogued(defect_of_large_counts);
    static constexpr std::string_view defect_of_structs = "mpich-miscounts-pieces";
    static constexpr bool miscounts_structs = is_catalogued(defect_of_structs);

    struct Shape {
        bool has_marks = false;  // of its bounds
        bool is_misread = false;
        bool has_large_counts = false;
        bool is_miscounted = false;
        bool is_miscounted_inside = false;  // another type
    };

    struct Flat {
        MPI_Datatype type;
        MPI_Aint shift;
    };

    // A buffer's type is used again and again, so this is kept with it.
    struct Study {
        bool is_misread;
        Flat flat{};
        std::atomic<bool> is_claimed{false};
        std::atomic<bool> is_flattened{false};

        bool keep(Flat made) { return !is_claimed.exchange(true) && (flat = made, is_flattened = true); }
    };

    static Flat flatten(MPI_Datatype type) {
        const Runs runs(type);
        const MPI_Aint shift = runs.least_offset();
        return {runs ? runs.as_flat_type(shift) : MPI_DATATYPE_NULL, shift};
    }

    static void forget_view(const File& file) {
        if (GivenView* const given = state_of(file)) {
            release_type(given->filetype);
            forget(file);
        }
    }

    static bool is_contiguous(MPI_Datatype type) { return gapless_start_of(type) == 0; }

    static bool is_one_run_off_the_start(MPI_Datatype type) {
        MPI_Count first = 0;
        MPI_Count span = 0;
        REAL(Type_get_true_extent_x)(type, &first, &span);
        return first != 0 && span == size_of(type);
    }

    // ROMIO gives a block of no length one copy of its type, unless that is contiguous.
    static Shape shape_of(MPI_Datatype type, bool is_inside_resized) {
        const Contents contents(type);
        const MPI_Count* const numbers = contents.integers.get();
        const bool is_resized = contents.combiner == MPI_COMBINER_RESIZED;
        bool has_marks = false;
        bool has_large_counts = contents.has_large_counts;
        bool is_inner_contiguous = true;
        bool is_misread = false;
        bool has_derived = false;
        bool is_miscounted = false;
        bool is_odd_struct = false;
        for (MPI_Count member = 0; member < contents.type_count; ++member) {
            MPI_Datatype inner = contents.types[member];
            const bool is_left_out = contents.combiner == MPI_COMBINER_STRUCT && numbers[1 + member] == 0;
            if (is_named(inner) || (member > 0 && inner == contents.types[member - 1] && !is_left_out)) {
                continue;
            }
            const Shape part = shape_of(inner, is_inside_resized || is_resized);
            const bool is_copy = contents.combiner == MPI_COMBINER_DUP;
            is_odd_struct = is_copy && part.is_miscounted_inside;
            if (part.is_misread || (is_left_out && (is_old || part.has_marks || !is_contiguous(inner)))) {
                is_misread = true;
            }
            has_derived = true;
            is_miscounted = is_miscounted || part.is_miscounted || (part.is_miscounted_inside && !is_copy);
            has_marks = has_marks || part.has_marks;
            has_large_counts = has_large_counts || part.has_large_counts;
            is_inner_contiguous = is_inner_contiguous && is_contiguous(inner);
        }
        const bool minds_no_size =
            !is_inner_contiguous || (is_old && contents.combiner != MPI_COMBINER_CONTIGUOUS);
        is_misread = is_misread || (minds_no_size && size_of(type) == 0) ||
                     (is_resized && contents.addresses[0] != 0) ||
                     (is_older && (has_marks || contents.combiner == MPI_COMBINER_DARRAY));
        if (!is_new &&
            (contents.combiner == MPI_COMBINER_INDEXED || contents.combiner == MPI_COMBINER_HINDEXED)) {
            const MPI_Count* const lengths = numbers + 1;
            const bool repeats = numbers[0] > 1 || (numbers[0] == 1 && lengths[0] > 1);
            is_misread = is_misread || (has_marks && repeats) ||
                         (!is_inner_contiguous && std::count(lengths, lengths + numbers[0], 0) > 0);
        }
        has_marks = has_marks || (is_resized && (!is_inside_resized || is_older)) ||
                    contents.combiner == MPI_COMBINER_SUBARRAY || contents.combiner == MPI_COMBINER_DARRAY;
        is_odd_struct = is_odd_struct || (miscounts_structs && contents.combiner == MPI_COMBINER_STRUCT &&
                                          has_derived && numbers[0] > 1 && is_one_run_off_the_start(type));
        return {has_marks && !is_new, is_misread, has_large_counts, is_miscounted, is_odd_struct};
    }

    // ROMIO does not take a contiguous buffer apart, which is what large counts are mostly for.
    static bool goes_wrong(MPI_Datatype type, bool is_view) {
        const Shape shape = shape_of(type, false);
        return (shape.is_misread && (is_view || !is_new)) || shape.is_miscounted ||
               (shape.has_large_counts && refuses_large_counts &&
                (is_view || !is_contiguous(type) || Contents(type).combiner != MPI_COMBINER_CONTIGUOUS));
    }

    static std::string_view defect_in(MPI_Datatype type) {
        const Shape shape = shape_of(type, false);
        if (shape.is_miscounted) {
            return defect_of_structs;
        }
        return !refuses_large_counts || shape.is_misread ? defect : defect_of_large_counts;
    }

    // A key does not outlive a session.
    static inline std::atomic<int> key{MPI_KEYVAL_INVALID};

    static Study* kept_with(MPI_Datatype type) {
        Study* kept = nullptr;
        int is_kept = 0;
        return key != MPI_KEYVAL_INVALID && has_world() &&
                       REAL(Type_get_attr)(type, key, &kept, &is_kept) == MPI_SUCCESS && is_kept != 0
                   ? kept
                   : nullptr;
    }

    static int discard(MPI_Datatype /*type*/, int /*key*/, void* kept, void* /*extra*/) {
        if (auto* const study = static_cast<Study*>(kept); study->is_misread) {
            study->is_flattened ? release_type(study->flat.type) : void();
            std::free(study);
        }
        return MPI_SUCCESS;
    }

    // Only one thread at a time attaches a study, since a second would discard the first while it is in use.
    static bool is_known_as_misread(MPI_Datatype type) {
        static Study sound{false};
        static std::atomic<bool> is_attaching{false};
        if (const Study* const kept = kept_with(type)) {
            return kept->is_misread;
        }
        const bool is_misread = goes_wrong(type, false);
        if (!has_world() || is_attaching.exchange(true)) {
            return is_misread;
        }
        if (int made = 0; key == MPI_KEYVAL_INVALID) {
            const auto copy_nothing = [](MPI_Datatype, int, void*, void*, void*, int* copies) {
                return *copies = 0;
            };
            REAL(Type_create_keyval)(copy_nothing, discard, &made, nullptr);
            key = made;
        }
        if (kept_with(type) == nullptr) {
            void* const memory = is_misread ? std::malloc(sizeof(Study)) : &sound;
            if (memory != nullptr) {
                REAL(Type_set_attr)(type, key, memory != &sound ? new (memory) Study{true} : memory);
            }
        }
        is_attaching = false;
        return is_misread;
    }
};

}  // namespace shim
