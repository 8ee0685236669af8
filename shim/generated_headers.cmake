# Writes mends.hpp for one family into a folder. It includes every mend and watch, and names their structs.
# It also runs alone: cmake -Dfamily=openmpi -Dfolder=DIRECTORY -P shim/generated_headers.cmake
set(shim_folder "${CMAKE_CURRENT_LIST_DIR}")

# A header that would not change keeps its date, so that nothing is compiled again.
function(write_header path)
    string(CONCAT text ${ARGN})
    file(WRITE "${path}.new" "${text}")
    configure_file("${path}.new" "${path}" COPYONLY)
endfunction()

function(generate_headers family folder)
    if(NOT CMAKE_SCRIPT_MODE_FILE)
        set(watch CONFIGURE_DEPENDS)
    endif()
    set(calls "${shim_folder}/calls")
    file(GLOB mends RELATIVE "${calls}" ${watch} "${calls}/any/*/*" "${calls}/files/*/*" "${calls}/${family}/mends/*"
         "${calls}/${family}/watches/*")
    foreach(path ${mends})
        get_filename_component(struct "${path}" NAME_WE)
        while(struct MATCHES "(^|_)([a-z])")
            string(TOUPPER "${CMAKE_MATCH_2}" capital)
            string(REGEX REPLACE "(^|_)${CMAKE_MATCH_2}(.*)" "${capital}\\2" struct "${struct}")
        endwhile()
        list(APPEND structs "${struct}")
    endforeach()
    list(JOIN structs ", " structs)
    list(TRANSFORM mends REPLACE ".+" "#include \"\\0\"\n")
    write_header("${folder}/mends.hpp" "#pragma once\n" ${mends} "#define EVERY_MEND ${structs}\n")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    generate_headers(${family} "${folder}")
endif()
