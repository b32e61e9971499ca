warpgauge_unit_tests(record wg_record)
target_sources(test_record_matching PRIVATE ${PROJECT_SOURCE_DIR}/src/record/guest/matching.c)
target_compile_definitions(test_record_matching PRIVATE HAVE_DECL_BASENAME=1)

# A sanitizer's own page faults would spoil the counts that the tests expect.
add_executable(subject subject.c)
add_executable(subject_with_archive subject.c)
target_link_libraries(subject PRIVATE regions)
target_link_libraries(subject_with_archive PRIVATE regions_archive)
foreach(target subject subject_with_archive)
  target_compile_options(${target} PRIVATE -fno-sanitize=address)
  target_link_options(${target} PRIVATE -fno-sanitize=address)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

warpgauge_command_tests(record)
set_tests_properties(record_hardware record_page PROPERTIES
  SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
