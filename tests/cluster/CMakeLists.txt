find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
list(JOIN WARPGAUGE_TEST_ENVIRONMENT " " variables)
add_test(NAME cluster_slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm.sh
  ${Python3_EXECUTABLE} -B -m unittest test_slurm
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment PYTHONPATH=../cli:../suite TEST_BUILD=${PROJECT_BINARY_DIR}
  TEST_PROGRAMS=${WARPGAUGE_PROGRAM_DIR} "TEST_VARIABLES=${variables}")
set_tests_properties(cluster_slurm PROPERTIES
  ENVIRONMENT "${environment}" LABELS services SKIP_RETURN_CODE 77 TIMEOUT 900)
