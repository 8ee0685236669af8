// Works out the answer of `MPI_File_get_byte_offset` from ompio's own list of pieces, where the place in a
// view of 2 GiB or more would overflow in ompio.
#pragma once

#include <climits>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

struct CountFarOffsets : Mend {
    static constexpr std::string_view name = "count-far-offsets";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides && release < version(6, 0);

    static int follow(const OffsetQuery& query, Rest<OffsetQuery> rest) {
        const File& file = query.file;
        if (file.back_end != BackEnd::ompio || file.view.size <= INT_MAX || file.view.displacement < 0 ||
            query.offset < 0 || query.place == nullptr) {
            return rest(query);
        }
        const OmpioView* const view = view_of(file.descriptor_inside);
        if (view == nullptr || (!file.view.is_external32 && view->size != file.view.size)) {
            tell<CountFarOffsets>(defect, file.name(), "MPI_File_get_byte_offset may give a wrong place");
            return rest(query);
        }
        MPI_Offset bytes = 0;
        if (view->size <= 0 || __builtin_mul_overflow(query.offset, view->etype_size, &bytes)) {
            return rest(query);
        }
        std::size_t within = bytes % view->size;
        const bool is_far = within > INT_MAX;
        const iovec* piece = view->pieces;
        for (; piece + 1 < view->pieces + view->count && within >= piece->iov_len; ++piece) {
            within -= piece->iov_len;
        }
        // ompio stops at the start of a later piece without a look at its length.
        if (!is_far && ((within == 0 && piece != view->pieces) ||
                        static_cast<int>(within) < static_cast<int>(piece->iov_len))) {
            return rest(query);
        }
        expose_as<CountFarOffsets>(defect, file.name(), true);
        if (!is_on<CountFarOffsets>()) {
            return rest(query);  // It may run past the end of its list, so a guarded job does not ask it.
        }
        count(name);
        *query.place = file.view.displacement + bytes / view->size * view->extent +
                       reinterpret_cast<MPI_Offset>(piece->iov_base) + static_cast<MPI_Offset>(within);
        return MPI_SUCCESS;
    }

private:
    static constexpr std::string_view defect = "ompio-byte-offset-overflows";
};

}  // namespace shim
