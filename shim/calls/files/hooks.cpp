// The hooks on the MPI calls on files, for any family. transfer_hooks.cpp has those that read and write,
// system_hooks.cpp those on libc, and ompio.cpp and romio.cpp those inside a back end.
#include <strings.h>

#include "core/standing_aside.hpp"
#include "files/hooking.hpp"
#include "mpich/abi/romio.hpp"
#include "openmpi/abi/ompio.hpp"

namespace shim {

// Each layout is trusted only if it has the mark that it should.
int FileOpening::start() const {
    state_of_call<Opened>().communicator = communicator;
    const int code = REAL(File_open)(communicator, path, mode, info, handle);
    if (code != MPI_SUCCESS) {
        return code;
    }
    const Opened& opened = state_of_call<Opened>();
    const auto* const ompios = static_cast<const OmpioFile*>(opened.ompios);
    const auto* const romios = static_cast<const RomioFile*>(is_open_mpi ? opened.romios : *handle);
    const bool is_ompio = ompios != nullptr && ompios->handle == *handle && opened.duplicate != MPI_Comm{};
    if (!knows_the_insides || !(is_ompio || (romios != nullptr && romios->cookie == RomioFile::valid))) {
        say_standing_aside(communicator, "the mends of files, since their back end is not as it knows it");
    } else if (File* const file = add_file(*handle, is_ompio ? BackEnd::ompio : BackEnd::romio, path, mode)) {
        file->descriptor_inside = is_ompio ? &ompios->descriptor : &romios->descriptor;
        file->duplicate = opened.duplicate;
        file->defers_shared_writes = opened.has_opened_others;
        file->appends_to_data = opened.has_found_data;
        REAL(Comm_size)(communicator, &file->ranks);
        if (int length = 0, is_there = 0; is_ompio && info != MPI_INFO_NULL) {
            REAL(Info_get_valuelen)(info, "cb_buffer_size", &length, &is_there);
            file->has_own_round_size = is_there != 0;
        }
        get_ahead_of_other_reads();
    }
    return code;
}

std::string_view path_of_current_call() {
    const char* const opened = current_call.step == Step::open ? state_of_call<Opened>().given_path : nullptr;
    return current_call.file != nullptr ? current_call.file->name() : opened != nullptr ? opened : "";
}

// ompio may fail with half of the new view in place.
int ViewChange::start() const {
    View view{displacement, std::max<MPI_Count>(size_of(etype), 1), size_of(filetype)};
    MPI_Count lower = 0;
    REAL(Type_get_extent_x)(filetype, &lower, &view.extent);
    REAL(Type_get_true_extent_x)(filetype, &lower, &view.data_end);
    view.data_end += lower;
    view.is_named = is_named(filetype);
    view.is_external32 = strcasecmp(representation, "external32") == 0;
    file.view.displacement = unknown;
    if (info != MPI_INFO_NULL) {
        Mends::tell(HintsChanged{file, info});
    }
    const int code = REAL(File_set_view)(file.handle, displacement, etype, filetype, representation, info);
    file.view = code == MPI_SUCCESS ? view : file.view;
    return code;
}

int FileSync::start() const { return settle_losses(REAL(File_sync)(file.handle)); }

int FileClosing::start() const {
    Mends::tell(Closed{file});
    withdraw(file);
    return settle_losses(REAL(File_close)(handle));
}

namespace {

template <typename Call>
int make(Step step, File* file, const Call& call) {
    begin_call(step, file);
    return end_call(Mends::walk(call));
}

int open_file(MPI_Comm communicator, const char* path, int mode, MPI_Info info, MPI_File* handle) {
    begin_call(Step::open, nullptr);
    state_of_call<Opened>().given_path = path;
    return end_call(Mends::walk(FileOpening{communicator, path, mode, info, handle}));
}

int close_file(MPI_File* handle) {
    File* const file = handle != nullptr ? file_of(*handle) : nullptr;
    if (file == nullptr) {
        return REAL(File_close)(handle);
    }
    const int code = make(Step::close, file, FileClosing{*file, handle});
    keep_losses_past_close(*file);
    dispose_of(*file);
    return code;
}

int delete_file(const char* path, MPI_Info info) {
    return make(Step::none, nullptr, FileRemoval{path, info});
}

int set_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
             const char* representation, MPI_Info info) {
    File* const file = file_of(handle);
    return file != nullptr && is_a_type(etype) && is_a_type(filetype) && representation != nullptr
               ? make(Step::view, file,
                      ViewChange{*file, displacement, etype, filetype, representation, info})
               : REAL(File_set_view)(handle, displacement, etype, filetype, representation, info);
}

int get_view(MPI_File handle, MPI_Offset* displacement, MPI_Datatype* etype, MPI_Datatype* filetype,
             char* representation) {
    File* const file = file_of(handle);
    return file != nullptr ? Mends::walk(ViewQuery{*file, displacement, etype, filetype, representation})
                           : REAL(File_get_view)(handle, displacement, etype, filetype, representation);
}

bool watches_offsets() { return Mends::is_taken<OffsetQuery>(); }

int get_byte_offset(MPI_File handle, MPI_Offset offset, MPI_Offset* place) {
    File* const file = file_of(handle);
    return file != nullptr ? Mends::walk(OffsetQuery{*file, offset, place})
                           : REAL(File_get_byte_offset)(handle, offset, place);
}

template <bool is_shared>
int seek(MPI_File handle, MPI_Offset offset, int whence) {
    File* const file = file_of(handle);
    return file != nullptr ? make(Step::seek, file, Seek{*file, is_shared, offset, whence})
                           : (is_shared ? REAL(File_seek_shared) : REAL(File_seek))(handle, offset, whence);
}

// A seek that an error handler has left must not get this call's question.
int get_size(MPI_File handle, MPI_Offset* size) {
    end_call(MPI_SUCCESS);
    return REAL(File_get_size)(handle, size);
}

int preallocate(MPI_File handle, MPI_Offset size) {
    File* const file = file_of(handle);
    return file != nullptr ? make(Step::allocate, nullptr, Preallocation{*file, size})
                           : REAL(File_preallocate)(handle, size);
}

int set_atomicity(MPI_File handle, int flag) {
    const int code = REAL(File_set_atomicity)(handle, flag);
    if (File* const file = code == MPI_SUCCESS ? file_of(handle) : nullptr) {
        file->is_atomic = flag != 0;
    }
    return code;
}

int set_hints(MPI_File handle, MPI_Info hints) {
    if (const File* const file = file_of(handle)) {
        Mends::tell(HintsChanged{*file, hints});
    }
    return REAL(File_set_info)(handle, hints);
}

int sync_file(MPI_File handle) {
    File* const file = file_of(handle);
    return file != nullptr ? make(Step::sync, file, FileSync{*file}) : REAL(File_sync)(handle);
}

// Under ROMIO only one rank cuts the file.
int set_size(MPI_File handle, MPI_Offset size) {
    const int code = REAL(File_set_size)(handle, size);
    if (const File* file = code == MPI_SUCCESS && has_losses() ? file_of(handle) : nullptr) {
        note_cut(file->descriptor(), size);
    }
    return code;
}

}  // namespace
}  // namespace shim

using namespace shim;

WRAP(File_open, 5, watches_files, open_file)
WRAP(File_close, 1, watches_files, close_file)
WRAP(File_sync, 1, watches_files, sync_file)
WRAP(File_get_size, 2, watches_files, get_size)
WRAP(File_set_size, 2, watches_files, set_size)
WRAP(File_set_info, 2, watches_files, set_hints)
WRAP(File_delete, 2, watches_files, delete_file)
WRAP(File_set_view, 6, watches_files, set_view)
WRAP(File_get_view, 5, watches_files, get_view)
WRAP(File_get_byte_offset, 3, watches_offsets, get_byte_offset)
WRAP(File_seek, 3, watches_files, seek<false>)
WRAP(File_seek_shared, 3, watches_files, seek<true>)
WRAP(File_preallocate, 2, watches_files, preallocate)
WRAP(File_set_atomicity, 2, watches_files, set_atomicity)
