warpgauge_cuda_program(surveyed surveyed.cu)
warpgauge_unit_tests(predict wg_predict)
warpgauge_command_tests(predict ${WARPGAUGE_TEST_ENVIRONMENT})
set_tests_properties(predict_tutorial PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
