warpgauge_command_tests(accuracy ${WARPGAUGE_TEST_ENVIRONMENT})
