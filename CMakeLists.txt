cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(LibArchive REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ssh REQUIRED IMPORTED_TARGET libssh)
pkg_check_modules(magic REQUIRED IMPORTED_TARGET libmagic)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(netlink REQUIRED IMPORTED_TARGET libnl-3.0 libnl-genl-3.0)
pkg_check_modules(verbs REQUIRED IMPORTED_TARGET libibverbs)
pkg_check_modules(event REQUIRED libevent_extra libevent_core)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
find_file(RAPIDJSON_HEADER rapidjson/reader.h REQUIRED)
find_file(MUSTACHE_HEADER kainjow/mustache.hpp REQUIRED)

add_library(weft_settings INTERFACE)
target_include_directories(weft_settings INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_settings INTERFACE fmt::fmt Threads::Threads)
target_compile_definitions(weft_settings INTERFACE _GLIBCXX_ASSERTIONS)
target_compile_options(weft_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  # Some libraries ask for it, and the precompiled header must be made with the same flags.
  -pthread
  # GCC 12 raises this falsely on adding a literal to a string (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  # And this on std::optional, the more so the less it optimises (GCC bug 80635).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
  # GCC then seldom stops to collect its garbage.
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>
  # Without a time in it, the precompiled header can come from ccache.
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

include(cmake/Folder.cmake)
weft_folder(base HOT LIBRARIES yaml-cpp LibArchive::LibArchive PkgConfig::magic PkgConfig::re2)
weft_folder(model HOT)
include(cmake/FindingIds.cmake)
weft_folder(templates HOT)
weft_folder(remote LIBRARIES PkgConfig::ssh)
weft_folder(analysis HOT USES model)
weft_folder(platforms USES model templates)
weft_folder(planner USES model analysis platforms)
weft_folder(evidence HOT USES model platforms)
weft_folder(collectors USES model platforms evidence remote LIBRARIES PkgConfig::netlink PkgConfig::verbs)
weft_folder(validator USES model analysis platforms evidence)
weft_folder(triage USES model analysis platforms evidence validator)
weft_folder(probes USES model analysis remote LIBRARIES PkgConfig::verbs PkgConfig::deflate PkgConfig::crypto)
weft_folder(deploy USES model analysis platforms remote)
weft_folder(lab USES model platforms remote templates)
weft_folder(report USES model LIBRARIES PkgConfig::crypto)
weft_folder(operations USES model templates remote platforms planner evidence collectors validator triage probes report)
weft_folder(watch USES model platforms planner evidence validator triage report operations LIBRARIES ${event_LINK_LIBRARIES})
weft_folder(cli USES model templates remote analysis platforms planner evidence collectors validator triage probes deploy lab report operations watch)

file(GLOB_RECURSE templates CONFIGURE_DEPENDS templates/*.mustache)
weft_embed(templates template_files RELATIVE templates FILES ${templates})
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS platforms/*.sh)
weft_embed(platforms recipe_scripts RELATIVE platforms FILES ${scripts})
weft_embed(lab lab_scripts FILES lab/revive_sessions.sh)
file(GLOB signatures CONFIGURE_DEPENDS platforms/logs/*.signatures)
weft_embed(platforms signature_files FILES ${signatures})
file(GLOB page_files CONFIGURE_DEPENDS report/html/*.css report/html/*.js)
weft_embed(report html_files FILES ${page_files})
weft_embed(planner catalogue_files FILES planner/catalogue.yaml)
weft_embed(cli built_in_specs FILES cli/starter.yaml examples/zcube-32.yaml)

add_executable(weft cli/main.cpp)
target_link_libraries(weft PRIVATE weft_cli CLI11::CLI11)
target_compile_options(weft PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")

include(cmake/Install.cmake)
include(cmake/Portable.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
