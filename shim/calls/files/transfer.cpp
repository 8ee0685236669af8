#include "files/transfer.hpp"

#include <new>

namespace shim {
namespace {

int fill_in(MPI_Count bytes, MPI_Status& status) {
    set_bytes(status, bytes);
    status.MPI_SOURCE = status.MPI_TAG = MPI_UNDEFINED;
    return REAL(Status_set_cancelled)(&status, 0);
}

int do_not_cancel(void* /*state*/, int /*is_complete*/) { return MPI_SUCCESS; }

// Its state is its count of bytes.
int make_complete_request(MPI_Count bytes, MPI_Request* request) {
    const auto query = [](void* state, MPI_Status* status) {
        return fill_in(reinterpret_cast<MPI_Count>(state), *status);
    };
    const auto release = [](void* /*state*/) -> int { return MPI_SUCCESS; };
    const int code =
        REAL(Grequest_start)(query, release, do_not_cancel, reinterpret_cast<void*>(bytes), request);
    return code == MPI_SUCCESS ? REAL(Grequest_complete)(*request) : code;
}

// Hands over the outcome of a transfer that is complete, in the way that the program has asked for.
int deliver(const FileTransfer& asked, int code, const MPI_Status& status) {
    if (asked.manner == Manner::split) {
        asked.file.has_early_end = true;
        asked.file.early_status = status;
    } else if (!asked.is_blocking() && code == MPI_SUCCESS) {
        return make_complete_request(bytes_in(status), asked.request);
    } else if (asked.status != nullptr) {
        set_bytes(*asked.status, bytes_in(status));
    }
    return code;
}

#ifndef OPEN_MPI
// A request that completes with another, and makes progress as ROMIO's own do: when it is tested.
struct Follower {
    Sequel sequel;
    MPI_Request followed;
    MPI_Request own;
    MPI_Count bytes;
    int code;

    static int poll(void* state, MPI_Status* /*status*/) {
        auto& self = *static_cast<Follower*>(state);
        MPI_Status status{};
        int is_complete = 0;
        if (self.followed != MPI_REQUEST_NULL) {
            self.code = REAL(Test)(&self.followed, &is_complete, &status);
        }
        if (is_complete != 0) {
            self.sequel.run(self.sequel.state, status);
            self.bytes = bytes_in(status);
            REAL(Grequest_complete)(self.own);
        }
        return MPI_SUCCESS;
    }

    // MPICH calls this for a wait, and would block in it. Another request of the same wait may need a turn.
    static int wait(int count, void** states, double /*timeout*/, MPI_Status* status) {
        for (int index = 0; index < count; ++index) {
            while (static_cast<Follower*>(states[index])->followed != MPI_REQUEST_NULL) {
                for (int other = 0; other < count; ++other) {
                    poll(states[other], status);
                }
            }
        }
        return MPI_SUCCESS;
    }

    static int query(void* state, MPI_Status* status) {
        fill_in(static_cast<Follower*>(state)->bytes, *status);
        return static_cast<Follower*>(state)->code;
    }

    static int release(void* state) {
        std::free(state);
        return MPI_SUCCESS;
    }
};

// Null in Intel MPI's library for the standard ABI.
auto* starter_of_polled_requests() {
    return EXTENSION(Grequest_start, MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                     MPI_Grequest_cancel_function*, decltype(&Follower::poll), decltype(&Follower::wait),
                     void*, MPI_Request*);
}

int follow_request(MPI_Request* request, Sequel sequel) {
    void* const memory = std::malloc(sizeof(Follower));
    if (memory == nullptr) {
        return MPI_ERR_NO_MEM;
    }
    auto* const follower = new (memory) Follower{sequel, *request, MPI_REQUEST_NULL, 0, MPI_SUCCESS};
    const int code = starter_of_polled_requests()(Follower::query, Follower::release, do_not_cancel,
                                                  Follower::poll, Follower::wait, follower, request);
    follower->own = *request;
    return code;
}
#endif

}  // namespace

MPI_Offset FileTransfer::first_etype() const {
    MPI_Offset first = offset;
    if (pointer == Pointer::individual && file.keeps_pointer() && file.pointer >= 0) {
        first = file.pointer;
    } else if (pointer == Pointer::individual) {
        REAL(File_get_position)(file.handle, &first);
        file.pointer = first;
    }
    return first;
}

void add_arguments(FirstCall& first, const FileTransfer& transfer) { add_type(first, transfer.type); }

MPI_Count bytes_in(const MPI_Status& status) {
    MPI_Count bytes = 0;
    REAL(Get_elements_x)(&status, MPI_BYTE, &bytes);
    return bytes;
}

void set_bytes(MPI_Status& status, MPI_Count bytes) { REAL(Status_set_elements_x)(&status, MPI_BYTE, bytes); }

int carry_out(const FileTransfer& transfer, Rest<FileTransfer> rest, Sequel sequel) {
    MPI_Status status{};
    FileTransfer own = transfer;
    own.status = transfer.is_blocking() ? &status : nullptr;
    int code = rest(own);
    own.status = &status;
    if (transfer.manner == Manner::split) {
        const int of_end = end_split(own);
        code = code != MPI_SUCCESS ? code : of_end;
    } else if (!transfer.is_blocking() && code == MPI_SUCCESS) {
#ifndef OPEN_MPI
        if (transfer.manner == Manner::nonblocking_collective && starter_of_polled_requests() != nullptr) {
            return follow_request(transfer.request, sequel);
        }
#endif
        code = REAL(Wait)(transfer.request, &status);
    }
    sequel.run(sequel.state, status);
    return deliver(transfer, code, status);
}

int carry_out_alone(const FileTransfer& transfer, Rest<FileTransfer> rest) {
    MPI_Status status{};
    FileTransfer alone = transfer;
    alone.manner = Manner::independent;
    alone.status = &status;
    const int code = rest(alone);
    return deliver(transfer, code, status);
}

}  // namespace shim
