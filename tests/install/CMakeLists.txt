warpgauge_command_tests(install ${WARPGAUGE_TEST_ENVIRONMENT})
