// The arguments of any of the accumulate calls, as one value that a mend can change and start.
#pragma once

#include "../library.hpp"

namespace shim {

struct Side {
    char* buffer;
    int count;
    MPI_Datatype type;
};

struct Accumulation {
    Side origin;
    bool fetches;
    Side result;
    int rank;
    MPI_Aint displacement;
    Side target;  // without a buffer
    MPI_Op op;
    MPI_Win window;
    MPI_Request* request;  // null unless the call gives one

    bool reads_origin() const { return op != MPI_NO_OP; }

    // Anything else goes to the library as it is, which has its own answers to it.
    bool moves_data() const {
        const auto is_sound = [](const Side& side) {
            return side.count > 0 && side.type != nullptr && side.type != MPI_DATATYPE_NULL;
        };
        return rank != MPI_PROC_NULL && is_sound(target) && (!reads_origin() || is_sound(origin)) &&
               (!fetches || is_sound(result));
    }

    int start() const {
#define ORIGIN origin.buffer, origin.count, origin.type
#define RESULT result.buffer, result.count, result.type
#define TARGET rank, displacement, target.count, target.type, op, window
        if (fetches) {
            return request != nullptr ? REAL(Rget_accumulate)(ORIGIN, RESULT, TARGET, request)
                                      : REAL(Get_accumulate)(ORIGIN, RESULT, TARGET);
        }
        return request != nullptr ? REAL(Raccumulate)(ORIGIN, TARGET, request)
                                  : REAL(Accumulate)(ORIGIN, TARGET);
#undef ORIGIN
#undef RESULT
#undef TARGET
    }
};

// Stands in for a side's type until the call has started, which is as long as a type must live.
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
        if (REAL(Type_create_hindexed)(1, &side.count, &shift, side.type, &type_) == MPI_SUCCESS) {
            stand_in(side, 1);
        }
    }

    void move_bound(Side& side, MPI_Aint bound, MPI_Aint extent) {
        if (REAL(Type_create_resized)(side.type, bound, extent, &type_) == MPI_SUCCESS) {
            stand_in(side, side.count);
        }
    }

private:
    void stand_in(Side& side, int count) {
        REAL(Type_commit)(&type_);
        side.type = type_;
        side.count = count;
    }

    MPI_Datatype type_ = nullptr;
};

}  // namespace shim
