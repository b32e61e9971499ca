warpgauge_unit_tests(report wg_report)
warpgauge_command_tests(report ${WARPGAUGE_TEST_ENVIRONMENT})
set_tests_properties(report_page PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
