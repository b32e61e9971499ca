# Tests that start real servers on loopback. `make test-services` installs what they need.
warpgauge_command_tests(services)
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS services SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
