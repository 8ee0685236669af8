# Builds alone, for `rmaguard explore`. To the runner it looks like a build of the cases.
cmake_minimum_required(VERSION 3.16)
project(rmaguard_explore LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_BUILD_TYPE None)

include(../shim/find_mpi.cmake)
add_subdirectory(../shim shim)
include(../harness/launchable.cmake)

file(GLOB own_files CONFIGURE_DEPENDS *.cpp)
set(harness_files facts interception journal lifetime outcomes yielding)
list(TRANSFORM harness_files REPLACE ".+" "../harness/\\0.cpp")
add_launchable(${own_files} ${harness_files})
target_compile_options(cases PRIVATE -O2)
set_target_properties(cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
set_source_files_properties(${harness_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
