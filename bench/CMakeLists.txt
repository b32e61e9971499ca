# The yardstick is the best that this host's compiler makes of plain C.
add_executable(native EXCLUDE_FROM_ALL native.c)
target_compile_options(native PRIVATE -O3 -march=native -ffp-contract=fast)
set_target_properties(native PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(workloads)
foreach(workload saxpy sgemm reduce stencil spmv histogram)
  warpgauge_cuda_program(${workload} workloads/${workload}.cu)
  add_dependencies(workloads program_${workload})
endforeach()

add_custom_target(sampling_programs DEPENDS workloads)
foreach(program repetitive irregular sgemm_alone)
  warpgauge_cuda_program(${program} sampling/${program}.cu)
  add_dependencies(sampling_programs program_${program})
endforeach()

warpgauge_cuda_program(probes accuracy/probes.cu -std=c++17)
add_subdirectory(prediction)
warpgauge_cuda_program(many_launches report/many.cu -lineinfo)
add_subdirectory(publishing)

add_executable(loads EXCLUDE_FROM_ALL loads.c)
target_link_libraries(loads PRIVATE cuda cuda_headers wg_base)
set_target_properties(loads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(store)
add_subdirectory(diagnosis)
