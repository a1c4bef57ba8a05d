find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(guest|fuzz)/")
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE weft_cli doctest::doctest)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
weft_compile_quickly(unit_tests ${sources})
target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_definitions(unit_tests PRIVATE WEFT_SOURCE="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES TIMEOUT 3600)

# Only the sanitize preset can link it. Elsewhere it is here for the linter.
add_executable(fuzz_targets EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE weft_cli -fsanitize=fuzzer)
target_compile_definitions(fuzz_targets PRIVATE WEFT_SOURCE="${PROJECT_SOURCE_DIR}")

add_executable(qp_faults guest/qp_faults.cpp)
target_link_libraries(qp_faults PRIVATE weft_settings PkgConfig::verbs)

add_executable(socket_ceiling ../bench/socket_ceiling.cpp)
target_link_libraries(socket_ceiling PRIVATE weft_settings)

add_executable(queues_speed ../bench/queues_speed.cpp)
target_link_libraries(queues_speed PRIVATE weft_analysis)

get_property(layers GLOBAL PROPERTY WEFT_LAYERS)
file(WRITE "${PROJECT_BINARY_DIR}/layers.txt" "${layers}")
