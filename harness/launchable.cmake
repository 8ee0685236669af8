# What the runner launches: the program `cases`, and the injector.
set(harness_folder "${CMAKE_CURRENT_LIST_DIR}")

function(add_launchable)
    find_package(Threads REQUIRED)
    find_package(GTest CONFIG REQUIRED)
    file(GLOB injector_files CONFIGURE_DEPENDS "${harness_folder}/injector/*.cpp")
    add_preload_library(rmaguard-injector ${injector_files} "${harness_folder}/../shim/runtime/next_definition.cpp")

    add_library(harness_headers INTERFACE)
    target_include_directories(harness_headers INTERFACE "${harness_folder}")
    target_compile_definitions(harness_headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_compile_options(harness_headers INTERFACE -Wall -Wextra)
    target_link_libraries(harness_headers INTERFACE GTest::gtest MPI::MPI_C Threads::Threads
                                                    ${CMAKE_DL_LIBS})

    add_executable(cases ${ARGN})
    target_link_libraries(cases PRIVATE harness_headers)
    # An old-style rpath outranks LD_LIBRARY_PATH, which may lead to another MPI.
    target_link_options(cases PRIVATE LINKER:--disable-new-dtags)
    set_target_properties(cases PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
    add_dependencies(cases rmaguard rmaguard-calls rmaguard-injector)
endfunction()
