warpgauge_unit_tests(suite wg_suite)

add_executable(library_host host.c)
set_target_properties(library_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(library_host PRIVATE cuda cuda_headers)

warpgauge_command_tests(suite)
set_tests_properties(suite_history PROPERTIES ENVIRONMENT TEST_NVCC=${WARPGAUGE_NVCC})
# For the one test whose simulated program is not built here.
list(JOIN WARPGAUGE_TEST_ENVIRONMENT " " preload)
set_tests_properties(suite_measuring PROPERTIES ENVIRONMENT "TEST_PRELOAD=${preload}")
