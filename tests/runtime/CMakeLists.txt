# A case passes with status 0 on one A100, unless these say otherwise.
set(a_fault_sticks_until_reset STATUS 3)
set(what_we_lack_names_itself STATUS 3 EXPECT "cudaGraphicsUnregisterResource is not supported")
set(main_may_end_with_pthread_exit OPTIONS --threads 2)
set(two_devices OPTIONS --devices 2)

set(libraries_flags -arch=sm_90)

foreach(suite memory execution graphs libraries sharing)
  warpgauge_cuda_program(runtime_${suite} ${suite}.cu -std=c++17 -Wno-deprecated-declarations
    ${${suite}_flags})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suite}.cu)
  file(STRINGS ${suite}.cu lines REGEX "^CASE")
  foreach(line ${lines})
    string(REGEX REPLACE "^CASE\\((.*)\\).*" "\\1" case ${line})
    warpgauge_simulated_test(runtime_${case} runtime_${suite} ARGS ${case}
      OPTIONS --gpu a100 EXPECT passed ${${case}})
  endforeach()
endforeach()

set(right "answer 42, cudaSuccess")
function(loading_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" FLAGS)
  warpgauge_cuda_program(loading_${name} loading.cu ${arg_FLAGS} DEPENDS twice.cu)
  warpgauge_simulated_test(loading_${name} loading_${name} ${arg_UNPARSED_ARGUMENTS})
endfunction()
loading_test(static_runtime EXPECT ${right} "compute")
loading_test(shared_runtime EXPECT ${right} FLAGS -cudart none -Xlinker -s
  -l:libcudart.so.${WARPGAUGE_CUDA_MAJOR} -Xlinker --disable-new-dtags,-rpath,${WARPGAUGE_CUDA_INCLUDE}/../lib)
loading_test(per_thread_streams EXPECT ${right} FLAGS --default-stream per-thread)
loading_test(separate_objects EXPECT ${right} FLAGS -rdc=true twice.cu)
loading_test(debug_build EXPECT ${right} FLAGS -G)
loading_test(newer_target EXPECT ${right} FLAGS -arch=sm_90)
loading_test(stripped STATUS 3 EXPECT "stripped" "-cudart shared" FLAGS -Xlinker -s)
loading_test(without_ptx STATUS 3 EXPECT "cudaErrorNoKernelImageForDevice" "code=compute_80"
  FLAGS -gencode arch=compute_80,code=sm_80)

warpgauge_cuda_program(other_target other_target.cu -std=c++17
  -gencode arch=compute_80,code=sm_80 -gencode arch=compute_89,code=compute_89)
warpgauge_simulated_test(loading_other_target other_target STATUS 3 EXPECT "talkative ran"
  "width 4, cudaSuccess" "vectors of 4" "guarded.*leaves out the work.*code=compute_80")

warpgauge_simulated_test(loading_child_processes /bin/sh
  ARGS -c "$0 && $0" ${WARPGAUGE_PROGRAM_DIR}/loading_static_runtime EXPECT "${right}.*${right}")

function(host_program name source)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

warpgauge_cuda_program(loading_plugin.so loading.cu -shared -Xcompiler -fPIC DEPENDS twice.cu)
host_program(plugin_host plugin_host.c ${CMAKE_DL_LIBS})
warpgauge_simulated_test(loading_plugin $<TARGET_FILE:plugin_host>
  ARGS ${WARPGAUGE_PROGRAM_DIR}/loading_plugin.so EXPECT "${right}.*${right}")

find_library(WARPGAUGE_NVRTC NAMES nvrtc libnvrtc.so.${WARPGAUGE_CUDA_MAJOR}
  HINTS ${WARPGAUGE_CUDA_INCLUDE}/../lib ${WARPGAUGE_CUDA_INCLUDE}/../lib64)
if(WARPGAUGE_NVRTC)
  host_program(test_nvrtc compiled_at_run_time.c cuda cuda_headers cmocka ${WARPGAUGE_NVRTC})
  warpgauge_simulated_test(loading_nvrtc $<TARGET_FILE:test_nvrtc>)
else()
  message(STATUS "The toolkit has no NVRTC, so the test loading_nvrtc is left out")
endif()

foreach(version ${WARPGAUGE_RUNTIME_VERSIONS})
  host_program(test_cudart${version} version.c cudart${version} cmocka)
  target_compile_definitions(test_cudart${version} PRIVATE EXPECTED_VERSION=${version})
  target_include_directories(test_cudart${version} SYSTEM PRIVATE
    ${WARPGAUGE_RUNTIME${version}_INCLUDE})
  warpgauge_simulated_test(runtime_version_${version} $<TARGET_FILE:test_cudart${version}>
    OPTIONS --gpu a100)
endforeach()
