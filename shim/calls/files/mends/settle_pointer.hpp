// Seeks to where the file pointer already is, before a collective call of ROMIO's that uses it.
//
// With data sieving switched off, a transfer leaves the pointer at the end of its last block, and a seek
// leaves it at the start of the next. From the first, a collective call goes on to the mark of the type's
// upper bound.
#pragma once

#include <cstring>

#include "files/calls.hpp"

namespace shim {

struct SettlePointer : Mend {
    static constexpr std::string_view name = "settle-pointer";

    static bool concerns(const FileTransfer& call) {
        return call.pointer == Pointer::individual && call.is_collective();
    }

    // To ask for the hints would cost more than the seek.
    static bool triggers(const FileTransfer& call) {
        const Handle& file = call.file;
        return concerns(call) && file.keeps_pointer() && file.pointer > 0 && file.view.size > 0 &&
               !file.view.is_dense();
    }

    static bool exposes(const FileTransfer& call) {
        const View& view = call.file.view;
        return triggers(call) && call.file.pointer * view.etype_size % view.size == 0 &&
               has_sieving_off(call.file);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        REAL(File_seek)(call.file.handle, call.file.pointer, MPI_SEEK_SET);
        return rest(call);
    }

private:
    static bool has_sieving_off(const Handle& file) {
        MPI_Info hints = MPI_INFO_NULL;
        bool is_off = false;
        if (REAL(File_get_info)(file.handle, &hints) == MPI_SUCCESS) {
            for (const char* key : {"romio_ds_write", "romio_ds_read"}) {
                char value[16] = {};
                int is_there = 0;
                REAL(Info_get)(hints, key, sizeof value - 1, value, &is_there);
                is_off = is_off || std::strcmp(value, "disable") == 0;
            }
            REAL(Info_free)(&hints);
        }
        return is_off;
    }
};

}  // namespace shim
