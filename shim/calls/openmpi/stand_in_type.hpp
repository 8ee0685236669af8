// Stands in for a side's type until the call has started, which is as long as a type must live.
#pragma once

#include "openmpi/abi/internals.hpp"

namespace shim {

class StandInType {
public:
    StandInType() = default;
    StandInType(const StandInType&) = delete;
    StandInType& operator=(const StandInType&) = delete;
    ~StandInType() {
        if (type_ != nullptr) {
            REAL(Type_free)(&type_);
        }
    }

    // All of the side's elements as one, moved by `shift` bytes.
    void gather(Side& side, MPI_Aint shift) {
#if MPI_VERSION >= 4
        const auto length = static_cast<MPI_Count>(side.count);
        const MPI_Count start = shift;
        const int code = REAL(Type_create_hindexed_c)(1, &length, &start, side.type, &type_);
#else
        const auto length = static_cast<int>(side.count);
        const int code = REAL(Type_create_hindexed)(1, &length, &shift, side.type, &type_);
#endif
        if (code == MPI_SUCCESS) {
            stand_in(side, 1);
        }
    }

    // The side's elements, each at its own offset.
    void scatter(Side& side, const MPI_Aint* offsets) {
        if (REAL(Type_create_hindexed_block)(static_cast<int>(side.count), 1, offsets, side.type, &type_) ==
            MPI_SUCCESS) {
            stand_in(side, 1);
        }
    }

    void move_bound(Side& side, MPI_Aint bound) {
        if (REAL(Type_create_resized)(side.type, bound, facts_of(side.type).extent(), &type_) ==
            MPI_SUCCESS) {
            stand_in(side, side.count);
        }
    }

private:
    void stand_in(Side& side, Count count) {
        REAL(Type_commit)(&type_);
        side.type = type_;
        side.count = count;
    }

    MPI_Datatype type_ = nullptr;
};

}  // namespace shim
