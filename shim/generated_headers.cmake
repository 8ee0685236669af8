# Writes mends.hpp for one family into a folder. It includes every mend and watch, so that a new one needs
# only its line in the family's list.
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
    list(TRANSFORM mends REPLACE ".+" "#include \"\\0\"\n")
    write_header("${folder}/mends.hpp" "#pragma once\n" ${mends})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    generate_headers(${family} "${folder}")
endif()
