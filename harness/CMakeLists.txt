include(launchable.cmake)
add_launchable()

function(add_cases name)
    add_library(${name} OBJECT ${ARGN})
    target_link_libraries(${name} PRIVATE harness_headers)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ${RMAGUARD_UNITY} UNITY_BUILD_BATCH_SIZE 20)
    target_sources(cases PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# These fill and compare every cell, so they are worth the optimizer's time.
set(hot_files pattern.cpp file.cpp)
add_cases(hot_harness ${hot_files})
target_compile_options(hot_harness PRIVATE -O3)

file(GLOB other_files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM other_files ${hot_files})
add_cases(harness ${other_files})

file(GLOB file_model CONFIGURE_DEPENDS files/*.cpp)
add_cases(file_model ${file_model})
