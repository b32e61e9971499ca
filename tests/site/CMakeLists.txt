add_executable(fill_store fill_store.c)
set_target_properties(fill_store PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(fill_store PRIVATE wg_store ${JSON_C_LIBRARY})

warpgauge_command_tests(site)
set_tests_properties(site_pages PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
