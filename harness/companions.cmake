# Parts of cases that only another wrapper of the same installation can compile. One that fails is left out.
function(add_companion name wrapper source)
    set(module "${CMAKE_BINARY_DIR}/lib/librmaguard-${name}.so")
    if(RMAGUARD_LIBRARY OR NOT EXISTS "${folder}/${wrapper}")
        file(REMOVE "${module}")
        return()
    endif()
    file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
    set(build "${folder}/${wrapper}" -shared -fPIC "${PROJECT_SOURCE_DIR}/${source}" -o "${module}"
              "-Wl,-rpath,${folder}/../lib,--disable-new-dtags")
    # A wrapper may name a compiler that is not installed, as conda's do.
    set(other_compilers OMPI_FC=gfortran MPICH_FC=gfortran "OSHMEM_CC=${CMAKE_C_COMPILER}")
    add_custom_command(
        OUTPUT "${name}.log"
        COMMAND ${build} > "${name}.log" 2>&1 || env ${other_compilers} ${build} >> "${name}.log" 2>&1
                || rm -f "${module}"
        DEPENDS "${source}"
        VERBATIM)
    add_custom_target(${name} DEPENDS "${name}.log")
    add_dependencies(cases ${name})
endfunction()

get_filename_component(folder "${MPI_C_COMPILER}" DIRECTORY)
get_filename_component(wrapper "${MPI_C_COMPILER}" NAME)
string(REPLACE mpicc mpif90 wrapper "${wrapper}")
add_companion(fortran "${wrapper}" io/fortran/sections.F90)
# An OpenSHMEM that was built without UCX has no way to move data, and ends each job as it starts.
if(mpi_family STREQUAL openmpi)
    execute_process(COMMAND "${folder}/oshmem_info" --parsable OUTPUT_VARIABLE components ERROR_QUIET)
endif()
if(components MATCHES "mca:spml:")
    add_companion(openshmem oshcc shmem/openshmem/steps.c)
endif()
