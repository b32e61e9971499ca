warpgauge_cuda_program(pairs pairs.cu -lineinfo)
warpgauge_cuda_program(lines lines.cu -lineinfo)
warpgauge_cuda_program(lines_as_ptx lines.cu)
warpgauge_cuda_program(edited_old edited_old.cu -lineinfo)
warpgauge_cuda_program(edited_new edited_new.cu -lineinfo)

warpgauge_command_tests(findings ${WARPGAUGE_TEST_ENVIRONMENT})
