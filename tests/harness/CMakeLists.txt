find_library(GOOGLE_BENCHMARK benchmark)
if(GOOGLE_BENCHMARK)
  warpgauge_cuda_program(google_benchmark google_benchmark.cu ${GOOGLE_BENCHMARK})
endif()

add_executable(static_harness static_harness.c)
set_target_properties(static_harness PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(static_harness PRIVATE cuda cuda_headers)

warpgauge_command_tests(harness ${WARPGAUGE_TEST_ENVIRONMENT})
