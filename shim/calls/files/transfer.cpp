#include "files/transfer.hpp"

#include "files/ledger.hpp"

namespace shim {
namespace {

// Its state is its count of bytes.
int make_complete_request(MPI_Count bytes, MPI_Request* request) {
    const auto query = [](void* state, MPI_Status* status) {
        set_bytes(*status, reinterpret_cast<MPI_Count>(state));
        status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
        return REAL(Status_set_cancelled)(status, 0);
    };
    const auto release = [](void* /*state*/) -> int { return MPI_SUCCESS; };
    const auto cancel = [](void* /*state*/, int /*is_complete*/) -> int { return MPI_SUCCESS; };
    const int code = REAL(Grequest_start)(query, release, cancel, reinterpret_cast<void*>(bytes), request);
    return code == MPI_SUCCESS ? REAL(Grequest_complete)(*request) : code;
}

}  // namespace

MPI_Count bytes_in(const MPI_Status& status) {
    MPI_Count bytes = 0;
    REAL(Get_elements_x)(&status, MPI_BYTE, &bytes);
    return bytes;
}

void set_bytes(MPI_Status& status, MPI_Count bytes) { REAL(Status_set_elements_x)(&status, MPI_BYTE, bytes); }

bool FileTransfer::has_gathered(int code) const {
    int error = MPI_SUCCESS;
    if (code != MPI_SUCCESS) {
        REAL(Error_class)(code, &error);
    }
    return manner == Manner::collective && file.is_gathering &&
           (error == MPI_SUCCESS || error == MPI_ERR_OTHER || error == MPI_ERR_IO);
}

int FileTransfer::set_count(MPI_Count bytes) const {
    if (manner == Manner::split) {
        file.count_at_end = bytes;
    } else if (status != nullptr) {
        set_bytes(*status, bytes);
    } else if (!is_blocking()) {
        const int code = REAL(Wait)(request, MPI_STATUS_IGNORE);
        return code == MPI_SUCCESS ? make_complete_request(bytes, request) : code;
    }
    return MPI_SUCCESS;
}

int carry_out_alone(const FileTransfer& call, Rest<FileTransfer> rest) {
    MPI_Status status{};
    FileTransfer alone = call;
    alone.manner = Manner::independent;
    alone.status = &status;
    const int code = rest(alone);
    // Where a blocking write gives a low count, a request fails. In external32 a whole count may be low.
    const bool fails = code == MPI_SUCCESS && call.writes && bytes_in(status) < call.bytes() &&
                       (!call.file.view.is_external32 || has_losses_of_call(call.file));
    if (call.manner == Manner::split) {
        call.file.has_ended_early = true;
        call.file.fails_at_end = fails;
        fails ? strike_losses_of_call(call.file) : void();
        call.file.count_at_end = bytes_in(status);
        return code;
    }
    if (fails) {
        *call.request = MPI_REQUEST_NULL;
        return call.file.raise(MPI_ERR_IO);
    }
    return code == MPI_SUCCESS ? make_complete_request(bytes_in(status), call.request) : code;
}

}  // namespace shim
