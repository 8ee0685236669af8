# Builds alone too, with only a C++ compiler: cmake -S shim -B build
# Then `cmake --install build` puts the libraries into the prefix's lib.
cmake_minimum_required(VERSION 3.16)
project(rmaguard_shim LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

# Headers and templates cost more to compile than most files do.
option(RMAGUARD_UNITY "Compile many files as one; OFF is quicker while you edit one" ON)

function(compile_for_preloading target)
    target_compile_options(${target} PRIVATE -O2 -Wall -Wextra -fno-exceptions -fno-rtti
                                             -fno-threadsafe-statics -U_FORTIFY_SOURCE -fno-plt
                                             -fno-delete-null-pointer-checks)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                               POSITION_INDEPENDENT_CODE ON UNITY_BUILD ${RMAGUARD_UNITY}
                                               UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# A library that is preloaded into every process of a job may need nothing but libc.
function(add_preload_library target)
    add_library(${target} SHARED ${ARGN})
    compile_for_preloading(${target})
    target_link_options(${target} PRIVATE -nodefaultlibs LINKER:--as-needed LINKER:-z,now)
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} c gcc)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
endfunction()

file(GLOB runtime CONFIGURE_DEPENDS runtime/*.cpp)
add_library(rmaguard-runtime OBJECT ${runtime})
compile_for_preloading(rmaguard-runtime)

file(GLOB_RECURSE base CONFIGURE_DEPENDS base/*.cpp)
add_preload_library(rmaguard ${base} $<TARGET_OBJECTS:rmaguard-runtime>)
target_include_directories(rmaguard PRIVATE .)
set_target_properties(rmaguard PROPERTIES UNITY_BUILD OFF)  # Each mend has names of its own.
file(GLOB mends CONFIGURE_DEPENDS base/mends/* calls/*/mends/*)
list(TRANSFORM mends REPLACE ".*/(.*)\\..pp" "\\1")
list(TRANSFORM mends REPLACE "_" "-")
list(JOIN mends ":" mends)
target_compile_definitions(rmaguard PRIVATE MEND_NAMES="all:${mends}")

# The mends that wrap MPI calls depend on one installation's mpi.h, but do not link its library.
if(MPI_C_COMPILER)
    include(find_mpi.cmake)
    # The wrapper, then the libraries that a job must load.
    string(REPLACE ";" "\n" libraries "${MPI_C_LIBRARIES}")
    file(WRITE "${CMAKE_BINARY_DIR}/built-for.txt" "${MPI_C_COMPILER}\n${libraries}\n")
    file(GLOB_RECURSE calls CONFIGURE_DEPENDS calls/core/*.cpp calls/any/*.cpp calls/${mpi_family}/*.cpp)
    file(GLOB for_files CONFIGURE_DEPENDS calls/files/*.cpp)
    add_preload_library(rmaguard-calls ${calls} ${for_files} $<TARGET_OBJECTS:rmaguard-runtime>)
    list(LENGTH calls first_half)
    set_target_properties(rmaguard-calls PROPERTIES UNITY_BUILD_BATCH_SIZE ${first_half})
    include(generated_headers.cmake)
    generate_headers(${mpi_family} "${CMAKE_CURRENT_BINARY_DIR}/generated")
    # "list.hpp" is the family's.
    target_include_directories(rmaguard-calls PRIVATE . calls calls/${mpi_family} "${CMAKE_CURRENT_BINARY_DIR}/generated")
    # A derivative's mpi.h may give its own version as that of the MPI that it is based on.
    if(RMAGUARD_BASED_ON MATCHES "^([0-9]+)\\.([0-9]+)")
        math(EXPR number "${CMAKE_MATCH_1} * 10000000 + ${CMAKE_MATCH_2} * 100000")
        target_compile_definitions(rmaguard-calls PRIVATE BASE_NUMVERSION=${number})
    endif()
    # Nor does a borrowed header say which library to expect. The headline comes in hexadecimal.
    if(RMAGUARD_LIBRARY)
        string(REGEX REPLACE "(..)" "\\\\x\\1" headline "${RMAGUARD_HEADLINE}")
        write_header("${CMAKE_CURRENT_BINARY_DIR}/generated/identity.hpp"
                     "#define LIBRARY_NAME R\"(${RMAGUARD_NAME})\"\n#define LIBRARY_VERSION \"${RMAGUARD_VERSION}\"\n"
                     "#define LIBRARY_HEADLINE \"${headline}\"\n")
    endif()
    if(RMAGUARD_FAMILY STREQUAL "intel")
        string(REGEX MATCHALL "[0-9]+" numbers "${RMAGUARD_VERSION}.0.0")
        list(SUBLIST numbers 0 3 numbers)
        list(JOIN numbers "," numbers)
        target_compile_definitions(rmaguard-calls PRIVATE IS_INTEL_MPI INTEL_RELEASE=${numbers})
    endif()
    target_include_directories(rmaguard-calls SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
    target_compile_definitions(rmaguard-calls PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    install(TARGETS rmaguard LIBRARY DESTINATION lib)
    if(TARGET rmaguard-calls)
        install(TARGETS rmaguard-calls LIBRARY DESTINATION lib)
    endif()
endif()
