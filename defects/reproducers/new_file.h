#pragma once
#include "frame.h"

#include <string.h>

#define FILE_NAME (strrchr("/" __BASE_FILE__ ".data", '/') + 1)

static MPI_File new_file(MPI_Comm group, MPI_Info hints) {
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(group, FILE_NAME, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file);
    return file;
}
