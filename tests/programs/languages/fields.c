/* usage: fields FILE [overlapping]
 *
 * Writes a time series of a field in blocks of columns, and reads it back. With `overlapping` the first rank
 * then reads a whole row while the others read a few values of it. With -DPNETCDF it uses that library, and
 * else netCDF-4. */
#include <mpi.h>
#include <stdio.h>

#ifdef PNETCDF
#include <pnetcdf.h>
typedef MPI_Offset Index;
#define NC(name) ncmpi_##name
#define TOGETHER(name) ncmpi_##name##_all
#define CREATE(path, file) ncmpi_create(MPI_COMM_WORLD, path, NC_CLOBBER, MPI_INFO_NULL, file)
#define OPEN(path, file) ncmpi_open(MPI_COMM_WORLD, path, NC_NOWRITE, MPI_INFO_NULL, file)
#else
#include <netcdf.h>
#include <netcdf_par.h>
typedef size_t Index;
#define NC(name) nc_##name
#define TOGETHER(name) (nc_var_par_access(file, field, NC_COLLECTIVE), nc_##name)
#define CREATE(path, file) nc_create_par(path, NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, file)
#define OPEN(path, file) nc_open_par(path, NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, file)
#endif

enum { steps = 6, rows = 96, columns = 200 };

static double value_at(long step, long row, long column) {
    return 1e6 * (double)step + 1e3 * (double)row + (double)column;
}

int main(int argc, char** argv) {
    static double block[rows * columns];
    int rank = 0;
    int size = 0;
    int file = 0;
    int field = 0;
    int dimensions[3];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int wrong = CREATE(argv[1], &file) != NC_NOERR;
    NC(def_dim)(file, "time", steps, dimensions);
    NC(def_dim)(file, "y", rows, dimensions + 1);
    NC(def_dim)(file, "x", (Index)size * columns, dimensions + 2);
    NC(def_var)(file, "field", NC_DOUBLE, 3, dimensions, &field);
    NC(enddef)(file);
    for (long step = 0; step < steps; ++step) {
        for (long cell = 0; cell < (long)rows * columns; ++cell) {
            block[cell] = value_at(step, cell / columns, (long)rank * columns + cell % columns);
        }
        const Index start[] = {step, 0, (Index)rank * columns};
        wrong |= TOGETHER(put_vara_double)(file, field, start, (Index[]){1, rows, columns}, block);
    }
    NC(close)(file);
    OPEN(argv[1], &file);
    const Index start[] = {1, 2, argc > 2 ? rank : (Index)rank * columns};
    const Index count[] = {1, 1, argc > 2 && rank > 0 ? 4 : columns};
    wrong |= TOGETHER(get_vara_double)(file, field, start, count, block);
    for (long cell = 0; cell < count[2]; ++cell) {
        wrong += block[cell] != value_at(start[0], start[1], start[2] + cell);
    }
    NC(close)(file);
    printf("rank %d: %s\n", rank, wrong != 0 ? "wrong" : "right");
    return MPI_Finalize();
}
