// Reads or writes at once what libc has refused to take as an asynchronous request of ompio's. ROMIO does the
// same by itself.
#pragma once

#include "files/system_calls.hpp"

namespace shim {

struct ServeRefusedRequests : Mend {
    static constexpr std::string_view name = "serve-refused-requests";
    static constexpr std::string_view relies_on = "finish-writes report-lost-writes fail-at-exit";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = is_open_mpi;

    static bool triggers(const RequestRefusal& refusal) {
        return refusal.file.back_end == BackEnd::ompio && refusal.error == EAGAIN;
    }

    // It leaves the request as glibc's own thread would, so the library learns of a failure as it usually
    // does.
    static int act(const RequestRefusal& refusal, Rest<RequestRefusal> /*rest*/) {
        const KeepErrno keep_errno;
        aiocb& request = refusal.request;
        const long call = refusal.writes ? SYS_pwrite64 : SYS_pread64;
        request.aio_lio_opcode = refusal.writes ? LIO_WRITE : LIO_READ;
        request.__return_value = TEMP_FAILURE_RETRY(
            syscall(call, request.aio_fildes, request.aio_buf, request.aio_nbytes, request.aio_offset));
        request.__error_code = request.__return_value < 0 ? errno : 0;
        return 0;
    }
};

}  // namespace shim
