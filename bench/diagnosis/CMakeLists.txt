# The tests use the tuning cases too. sm_75, because a T4 is filled by small inputs.
foreach(set tuning scoring)
  warpgauge_cuda_program(${set}_good ${set}.cu -DSLOW=0 -arch=sm_75 -std=c++17 -lineinfo)
  warpgauge_cuda_program(${set}_slow ${set}.cu -DSLOW=1 -arch=sm_75 -std=c++17 -lineinfo)
endforeach()
set_target_properties(program_scoring_good program_scoring_slow PROPERTIES EXCLUDE_FROM_ALL ON)
add_subdirectory(cpu)

add_executable(diagnosis_samples EXCLUDE_FROM_ALL samples.c)
target_link_libraries(diagnosis_samples PRIVATE wg_profile wg_learn)
set_target_properties(diagnosis_samples PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
