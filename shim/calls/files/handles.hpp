// What is known of each open file, whatever its mode: its back end, and this rank's view.
#pragma once

#include <aio.h>

#include "files/open_files.hpp"

namespace shim {

// The arguments of MPI_File_set_view.
struct ViewTypes {
    MPI_Offset displacement;
    MPI_Datatype etype;
    MPI_Datatype filetype;
    const char* representation;
};

// As the library has it. Offsets are in etypes, and places in bytes.
struct View {
    MPI_Offset displacement = 0;
    MPI_Count etype_size = 1;
    MPI_Count size = 1;  // of the filetype, as are the next two
    MPI_Count extent = 1;
    MPI_Count data_end = 1;
    bool is_named = true;
    bool is_external32 = false;

    bool is_dense() const { return size == extent && size == data_end; }
};

struct Handle {
    MPI_File handle;
    BackEnd back_end;
    MPI_Comm duplicate;  // which the back end keeps for the file; null if it was not seen
    int ranks;
    bool are_all_guarded;  // Under MPICH it is false until count_heads().
    View view;

    // The individual pointer in a view of a derived type under ROMIO, or negative. ROMIO itself finds it by
    // counting every tile from the start of the view.
    MPI_Offset pointer;

    // What the program gave, if a mend has given the library something else.
    ViewTypes given_view;

    // A split call that a mend has finished at its beginning.
    bool has_early_end;
    MPI_Status early_status;

    // The library's, once it reads outside the calls on the file. Until then it is negative.
    std::atomic<int> read_descriptor;
    bool has_read_in_rounds;  // whether the last such read was a collective of MPICH's

    // The rest belongs to one mend each.
    bool is_atomic;
    bool has_strided_view_somewhere;
    int aggregators;
    bool has_own_round_size;
    std::atomic<MPI_Offset> least_size;
    bool has_read_together;
    int gathered_reads;
    std::atomic<int> unreported_read_error;

    bool keeps_pointer() const { return back_end == BackEnd::romio && !view.is_named; }

    // Collective.
    void count_heads();

    MPI_Offset size() const;
    MPI_Offset place_of(MPI_Offset offset) const;

    // The end of the file, as the standard defines it: how many etypes begin before this place.
    MPI_Offset etypes_before(MPI_Offset place) const;

    // A place that none of these first etypes passes. It asks the library nothing.
    MPI_Offset bound_of(MPI_Offset etypes) const;

    void note_view(const ViewTypes& types);
    void keep_given_view(const ViewTypes& types);
    void forget_given_view();

    int raise(int code) const {
        REAL(File_call_errhandler)(handle, code);
        return code;
    }
};

// Null if there is no memory left.
Handle* add_handle(MPI_File handle);
Handle* handle_of(MPI_File handle);
void remove_handle(Handle& file);

void set_read_descriptor(Handle& file, int descriptor);

// The file that a request reads, or null if it is none of the library's.
Handle* reader_of(const aiocb& request);

inline std::atomic<int> read_descriptors{0};
inline bool reads_in_the_background() { return read_descriptors.load(std::memory_order_relaxed) != 0; }

bool is_external32(const char* representation);

}  // namespace shim
