warpgauge_unit_tests(gpu wg_gpu)
target_compile_definitions(test_gpu_description PRIVATE
  FORMAT_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/format-1.ini")
