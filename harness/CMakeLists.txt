include(launchable.cmake)
file(GLOB harness_files CONFIGURE_DEPENDS *.cpp)
add_launchable(${harness_files})
target_precompile_headers(cases PRIVATE harness.hpp)
# These fill and compare every cell, so they alone are worth the optimizer's time.
set_source_files_properties(pattern.cpp file.cpp ../osc/operations.cpp PROPERTIES COMPILE_OPTIONS -O3
                            SKIP_PRECOMPILE_HEADERS ON)
