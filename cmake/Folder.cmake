# Parsing the standard headers, and making the same templates again for each file, is most of the cost of a build.
# So the folders share a precompiled header, and with CMAKE_UNITY_BUILD each is compiled as one file.
file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(weft_headers OBJECT "${PROJECT_BINARY_DIR}/common_headers.cpp")
target_link_libraries(weft_headers PRIVATE weft_settings)
target_precompile_headers(weft_headers PRIVATE cmake/common_headers.hpp)
if(CMAKE_UNITY_BUILD)
  target_precompile_headers(weft_headers PRIVATE
    base/text.hpp base/error.hpp base/files.hpp base/json.hpp model/device_config.hpp model/facts.hpp)
endif()

# weft_compile_quickly(TARGET source...)
# Vendors give their private functions the same names, and so do tests. Each of those directories is a file of its own.
function(weft_compile_quickly target)
  target_precompile_headers(${target} REUSE_FROM weft_headers)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${source}")
    string(REGEX MATCH "^((platforms/switches|platforms/nics|tests)/[^/]+/|[^/]+/)" group "${path}")
    string(MAKE_C_IDENTIFIER "${group}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# weft_folder(NAME [HOT] [USES folder...] [LIBRARIES target...])
# One library from the sources in the folder NAME. USES lists the folders that it may include, besides base;
# the layering test reads the same list. Only a HOT folder, where the benchmarks spend their time, is fully optimised.
function(weft_folder name)
  cmake_parse_arguments(ARG "HOT" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(weft_${name} STATIC ${sources})
  if(NOT name STREQUAL "base")
    list(APPEND ARG_USES base)
  endif()
  list(TRANSFORM ARG_USES PREPEND weft_ OUTPUT_VARIABLE targets)
  target_link_libraries(weft_${name} PUBLIC weft_settings ${targets} PRIVATE ${ARG_LIBRARIES})
  weft_compile_quickly(weft_${name} ${sources})
  if(NOT ARG_HOT)
    target_compile_options(weft_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  set_property(GLOBAL APPEND PROPERTY WEFT_FOLDERS weft_${name})
  list(JOIN ARG_USES " " uses)
  set_property(GLOBAL APPEND_STRING PROPERTY WEFT_LAYERS "${name}: ${uses}\n")
endfunction()

# weft_embed(FOLDER FUNCTION [RELATIVE dir] FILES file...)
# Defines `const EmbeddedFiles& FUNCTION()` in the folder's library. Files are named from RELATIVE, or
# else by their last part.
function(weft_embed folder function)
  cmake_parse_arguments(ARG "" "RELATIVE" "FILES" ${ARGN})
  set(entries "")
  foreach(file IN LISTS ARG_FILES)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    if(ARG_RELATIVE)
      file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/${ARG_RELATIVE}" "${file}")
    endif()
    file(READ "${file}" text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  set(source "${PROJECT_BINARY_DIR}/embedded/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "base/embedded.hpp"

namespace weft {
const EmbeddedFiles& @function@() {
  static const EmbeddedFiles kFiles{
@entries@  };
  return kFiles;
}
}  // namespace weft
]])
  target_sources(weft_${folder} PRIVATE "${source}")
endfunction()
