! Builds, in an array, the very types that MPICH's binding builds for a section. They must stay the program's.
program own_types
#ifdef USE_MPI_F08
    use mpi_f08
    implicit none
    type(MPI_Datatype) :: types(3)
#else
    use mpi
    implicit none
    integer :: types(3)
#endif
    integer :: code
    integer(MPI_ADDRESS_KIND) :: lower, extent

    call MPI_Init(code)
    types(1) = MPI_INTEGER
    call PMPI_Type_create_hvector(4, 1, 8_MPI_ADDRESS_KIND, types(1), types(2), code)
    call PMPI_Type_commit(types(2), code)
    call PMPI_Type_contiguous(3, types(2), types(3), code)
    call MPI_Type_get_extent(types(3), lower, extent, code)
    print '(i0)', extent
    call MPI_Type_free(types(3), code)
    call MPI_Type_free(types(2), code)
    call MPI_Finalize(code)
end program
