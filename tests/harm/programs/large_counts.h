/* Included ahead of a program, this makes each call with plain counts its large-count form. */
#pragma once

#define _GNU_SOURCE
#include <mpi.h>

#define MPI_Win_create MPI_Win_create_c
#define MPI_Win_allocate MPI_Win_allocate_c
#define MPI_Win_allocate_shared MPI_Win_allocate_shared_c
#define MPI_Put MPI_Put_c
#define MPI_Get MPI_Get_c
#define MPI_Accumulate MPI_Accumulate_c
#define MPI_Get_accumulate MPI_Get_accumulate_c
#define MPI_Rput MPI_Rput_c
#define MPI_Rget MPI_Rget_c
#define MPI_Raccumulate MPI_Raccumulate_c
#define MPI_Rget_accumulate MPI_Rget_accumulate_c

#define MPI_Allreduce MPI_Allreduce_c
#define MPI_Iallreduce MPI_Iallreduce_c

#define MPI_Type_contiguous MPI_Type_contiguous_c
#define MPI_Type_vector MPI_Type_vector_c
#define MPI_Type_create_hvector MPI_Type_create_hvector_c
#define MPI_Type_create_resized MPI_Type_create_resized_c

#define MPI_File_read MPI_File_read_c
#define MPI_File_read_all MPI_File_read_all_c
#define MPI_File_read_at MPI_File_read_at_c
#define MPI_File_read_at_all MPI_File_read_at_all_c
#define MPI_File_iread_at MPI_File_iread_at_c
#define MPI_File_iread_at_all MPI_File_iread_at_all_c
#define MPI_File_write MPI_File_write_c
#define MPI_File_write_all MPI_File_write_all_c
#define MPI_File_write_at MPI_File_write_at_c
#define MPI_File_write_at_all MPI_File_write_at_all_c
#define MPI_File_write_at_all_begin MPI_File_write_at_all_begin_c
#define MPI_File_iwrite_at MPI_File_iwrite_at_c
#define MPI_File_iwrite_at_all MPI_File_iwrite_at_all_c
