#include "files/handles.hpp"

#include <strings.h>

#include <algorithm>

#include "core/handle_table.hpp"
#include "core/head_count.hpp"
#include "files/runs.hpp"
#include "files/system_calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

HandleTable<Handle> handles;
HandleTable<Handle*> readers;

}  // namespace

Handle* add_handle(MPI_File handle) {
    Handle* const file = handles.add(key_of(handle));
    if (file != nullptr) {
        file->handle = handle;
        file->read_descriptor = -1;
    }
    return file;
}

Handle* handle_of(MPI_File handle) { return (Word)handle != 0 ? handles.find(key_of(handle)) : nullptr; }

void remove_handle(Handle& file) {
    file.forget_given_view();
    if (file.read_descriptor >= 0) {
        readers.remove(key_of(file.read_descriptor));
        --read_descriptors;
    }
    handles.remove(key_of(file.handle));
}

void set_read_descriptor(Handle& file, int descriptor) {
    if (int none = -1; descriptor >= 0 && file.read_descriptor.compare_exchange_strong(none, descriptor)) {
        const KeepErrno keep_errno;
        ++read_descriptors;
        if (Handle** const entry = readers.add(key_of(descriptor))) {
            *entry = &file;
        }
    }
}

Handle* reader_of(const aiocb& request) {
    Handle** const entry =
        is_request_to(LIO_READ, request) ? readers.find(key_of(request.aio_fildes)) : nullptr;
    return entry != nullptr ? *entry : nullptr;
}

bool is_external32(const char* representation) {
    return representation != nullptr && strcasecmp(representation, "external32") == 0;
}

void Handle::count_heads() {
    if (!is_open_mpi && !are_all_guarded && duplicate != MPI_Comm{} && may_communicate()) {
        are_all_guarded = all_are_guarded(duplicate);
    }
}

MPI_Offset Handle::size() const {
    MPI_Offset bytes = 0;
    REAL(File_get_size)(handle, &bytes);
    return bytes;
}

MPI_Offset Handle::place_of(MPI_Offset offset) const {
    MPI_Offset place = view.displacement + offset * view.etype_size;
    if (!view.is_dense()) {
        REAL(File_get_byte_offset)(handle, offset, &place);
    }
    return place;
}

MPI_Offset Handle::bound_of(MPI_Offset etypes) const {
    const MPI_Offset bytes = etypes * view.etype_size;
    return view.displacement +
           (view.is_dense() ? bytes : (bytes - 1) / view.size * view.extent + view.data_end);
}

MPI_Offset Handle::etypes_before(MPI_Offset place) const {
    if (place <= view.displacement || view.size == 0 || view.extent <= 0) {
        return 0;
    }
    MPI_Offset before = 0;
    MPI_Offset after = ((place - view.displacement) / view.extent + 1) * (view.size / view.etype_size);
    while (before < after) {
        const MPI_Offset middle = before + (after - before) / 2;
        if (place_of(middle) < place) {
            before = middle + 1;
        } else {
            after = middle;
        }
    }
    return before;
}

void Handle::note_view(const ViewTypes& types) {
    MPI_Count lower = 0;
    MPI_Count span = 0;
    view = {types.displacement, std::max<MPI_Count>(size_of(types.etype), 1), size_of(types.filetype)};
    REAL(Type_get_extent_x)(types.filetype, &lower, &view.extent);
    REAL(Type_get_true_extent_x)(types.filetype, &lower, &span);
    view.data_end = lower + span;
    pointer = 0;
    view.is_named = is_named(types.filetype);
    view.is_external32 = is_external32(types.representation);
    if (types.displacement == MPI_DISPLACEMENT_CURRENT && view.size != 0) {
        REAL(File_get_byte_offset)(handle, 0, &view.displacement);
        view.displacement -= lower;
    }
    forget_given_view();
}

void Handle::keep_given_view(const ViewTypes& types) {
    forget_given_view();
    given_view = {types.displacement, copy_of(types.etype), copy_of(types.filetype),
                  is_external32(types.representation)                 ? "external32"
                  : strcasecmp(types.representation, "internal") == 0 ? "internal"
                                                                      : "native"};
}

void Handle::forget_given_view() {
    if (given_view.representation != nullptr) {
        release_type(given_view.etype);
        release_type(given_view.filetype);
        given_view.representation = nullptr;
    }
}

}  // namespace shim
