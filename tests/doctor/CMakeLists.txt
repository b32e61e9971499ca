warpgauge_command_tests(doctor ${WARPGAUGE_TEST_ENVIRONMENT})
