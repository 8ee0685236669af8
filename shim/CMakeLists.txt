# Builds alone too, with only a C++ compiler: cmake -S shim -B build
cmake_minimum_required(VERSION 3.16)
project(rmaguard_shim LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

# A library that is preloaded into every process of a job may need nothing but libc.
function(add_preload_library target)
    add_library(${target} SHARED ${ARGN})
    target_compile_features(${target} PRIVATE cxx_std_17)
    target_compile_options(${target} PRIVATE -O2 -Wall -Wextra -fno-exceptions -fno-rtti
                                             -fno-threadsafe-statics -U_FORTIFY_SOURCE)
    target_link_options(${target} PRIVATE -nodefaultlibs LINKER:--as-needed LINKER:-z,now)
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} c gcc)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                               LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
endfunction()

add_preload_library(rmaguard
    hooks.cpp mpi_paths.cpp next_definition.cpp switches.cpp
    teardown_gate.cpp tolerate_enoent.cpp unique_names.cpp)
