warpgauge_unit_tests(store wg_store wg_history)
target_compile_definitions(test_store_objects PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(store_pages pages.c)
target_link_libraries(store_pages PRIVATE wg_store)
set_target_properties(store_pages PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

warpgauge_command_tests(store)
set_tests_properties(store_real_results PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
