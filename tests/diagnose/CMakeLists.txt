warpgauge_unit_tests(diagnose wg_diagnose)
warpgauge_command_tests(diagnose ${WARPGAUGE_TEST_ENVIRONMENT})
set_tests_properties(diagnose_page diagnose_real_profiles PROPERTIES
  SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
