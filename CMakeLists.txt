cmake_minimum_required(VERSION 3.16)
project(rmaguard LANGUAGES NONE)

option(RMAGUARD_BUILD_CASES "Build the cases for ctest; the installed command builds its own" ON)
include(packaging/install.cmake)
if(NOT RMAGUARD_BUILD_CASES)
    return()
endif()
enable_language(C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(RMAGUARD_CASES "" CACHE STRING "Source files with cases, to build in place of the suite")

# The cases spend their time inside MPI, so they are built for a quick compile.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE None)
endif()

# An offline bundle brings GoogleTest's source.
if(NOT GTest_DIR AND EXISTS "${PROJECT_SOURCE_DIR}/vendor/googletest")
    set(GTest_DIR "${PROJECT_SOURCE_DIR}/vendor/googletest")
endif()

include(shim/find_mpi.cmake)
add_subdirectory(shim)
add_subdirectory(harness)
add_subdirectory(io/hdf5)

if(RMAGUARD_CASES)
    add_cases(own_cases ${RMAGUARD_CASES})
else()
    file(GLOB window_cases CONFIGURE_DEPENDS osc/*.cpp)
    file(GLOB other_cases CONFIGURE_DEPENDS shmem/*.cpp vader/*.cpp io/*.cpp)
    # This one fills and compares every cell, so it is worth the optimizer's time.
    set_source_files_properties(osc/operations.cpp PROPERTIES COMPILE_OPTIONS -O3)
    add_cases(window_cases ${window_cases})
    set_target_properties(window_cases PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
    add_cases(other_cases ${other_cases})
    include(harness/companions.cmake)
endif()

# The tests are the runner's own plan, which it writes when ctest starts.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
enable_testing()
configure_file(harness/ctest_plan.cmake.in ctest_plan.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/ctest_plan.cmake")
