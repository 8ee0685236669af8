# Writes two headers for one family into a folder:
#   mends.hpp   includes every mend and watch, so that a new one needs only its line in the family's list
#   cures.inc   says from defects/*.toml which mend cures which defect, and in which releases
# It also runs alone: cmake -Dfamily=openmpi -Dfolder=DIRECTORY -P shim/generated_headers.cmake
set(shim_folder "${CMAKE_CURRENT_LIST_DIR}")

# From the text of one [[affects]] table: `first = "4.1"` gives "version(4, 1)".
function(read_version table key default result)
    set(numbers "${default}")
    if(table MATCHES "${key} = \"([0-9.]+)\"")
        string(REPLACE "." ", " numbers "${CMAKE_MATCH_1}")
    endif()
    set(${result} "version(${numbers})" PARENT_SCOPE)
endfunction()

function(holds_release table release result)
    set(${result} TRUE PARENT_SCOPE)
    if(table MATCHES "first = \"([0-9.]+)\"" AND release VERSION_LESS CMAKE_MATCH_1)
        set(${result} FALSE PARENT_SCOPE)
    elseif(table MATCHES "fixed = \"([0-9.]+)\"" AND release VERSION_GREATER_EQUAL CMAKE_MATCH_1)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()

function(read_cures file family result)
    file(READ "${file}" text)
    get_filename_component(defect "${file}" NAME_WE)
    string(REGEX MATCHALL "\nmends = \\[[^]]*\\]" lists "${text}")
    string(REGEX MATCHALL "\"[a-z0-9-]+\"" mends "${lists}")
    if(NOT mends AND text MATCHES "\\[\\[affects\\]\\]")
        set(mends "\"\"")
    endif()
    # A vendor's family has its own numbers. A defect of this release of it is one of any base.
    if(text MATCHES "affects\\]\\]\nfamily = \"${RMAGUARD_FAMILY}\"[^[]*" AND NOT RMAGUARD_FAMILY STREQUAL family)
        holds_release("${CMAKE_MATCH_0}" "${RMAGUARD_VERSION}" is_affected)
        if(is_affected)
            set(text "")
        endif()
    endif()
    # A defect that names no releases may be in any.
    if(text MATCHES "\\[\\[affects\\]\\]" AND NOT text MATCHES "\\[\\[affects\\]\\]\nfamily = \"${family}\"")
        set(mends "")
    endif()
    string(REGEX MATCH "affects\\]\\]\nfamily = \"${family}\"[^[]*" table "${text}")
    if(table MATCHES "\nexcept = \"${RMAGUARD_FAMILY}\"")
        set(mends "")
    endif()
    read_version("${table}" first 0 first)
    read_version("${table}" fixed 999 fixed)
    list(TRANSFORM mends REPLACE ".+" "{\\0, \"${defect}\", {${first}, ${fixed}}},\n")
    set(${result} ${${result}} ${mends} PARENT_SCOPE)
endfunction()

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

    file(GLOB defects ${watch} "${shim_folder}/../defects/*.toml")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${defects})
    foreach(file ${defects})
        read_cures("${file}" ${family} cures)
    endforeach()
    write_header("${folder}/cures.inc" ${cures})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    generate_headers(${family} "${folder}")
endif()
