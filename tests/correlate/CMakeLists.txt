warpgauge_unit_tests(correlate wg_correlate)
warpgauge_command_tests(correlate)
set_tests_properties(correlate_real_exports PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
