warpgauge_command_tests(launcher ${WARPGAUGE_TEST_ENVIRONMENT} TEST_NVCC=${WARPGAUGE_NVCC})
