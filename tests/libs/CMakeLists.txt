if(NOT WARPGAUGE_LIBRARIES)
  return()
endif()

add_library(libs_support STATIC arrays.c)
target_include_directories(libs_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(libs_support PUBLIC cuda library_headers wg_learn cmocka m)

# library_program(NAME SOURCE... LINK LIBRARY...): the target test_libs_NAME.
function(library_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(test_libs_${name} ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(test_libs_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_libs_${name} PRIVATE libs_support ${arg_LINK})
endfunction()

# No stand-in may use an instruction that the card lacks.
function(library_test name program gpu)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" OPTIONS)
  warpgauge_simulated_test(libs_${name} $<TARGET_FILE:test_libs_${program}>
    OPTIONS --gpu ${gpu} --mode count ${arg_OPTIONS} REJECT "needs compute capability"
    ${arg_UNPARSED_ARGUMENTS})
endfunction()

if(TARGET cublas13)
  library_program(gemm gemm.c product.c LINK cublas13)
  library_test(gemm_interface gemm a100 ARGS interface)
  foreach(gpu v100 t4 a100 rtx3090 h100)
    library_test(gemm_shapes_${gpu} gemm ${gpu} ARGS shapes)
  endforeach()
  library_test(gemm_tiles_t4 gemm t4 OPTIONS --set sms=1 ARGS tiles)
  library_test(gemm_tiles_a100 gemm a100 OPTIONS --set sms=1 ARGS tiles)

  library_program(routines routines.c product.c LINK cublas12)
  library_test(routines routines v100 OPTIONS --check)

  library_program(lt lt.c product.c LINK cublasLt12)
  library_test(lt lt a100 OPTIONS --check)
endif()

if(TARGET cufft12)
  library_program(fft fft.c LINK cufft12)
  library_test(fft fft t4)
endif()

# Outside the launcher, which would put our cuRAND in the place of the reference too.
if(TARGET curand10)
  library_program(rand rand.c LINK curand10 ${CMAKE_DL_LIBS})
  target_compile_definitions(test_libs_rand PRIVATE
    NVIDIA_CURAND="${WARPGAUGE_CUDA_INCLUDE}/../lib/libcurand.so.10")
  add_test(NAME libs_rand COMMAND test_libs_rand)
  set_tests_properties(libs_rand PROPERTIES ENVIRONMENT "${WARPGAUGE_TEST_ENVIRONMENT}")
endif()

if(TARGET cudnn9)
  add_subdirectory(dnn)
endif()

if(TARGET cublas13 AND TARGET cufft11 AND TARGET curand10)
  library_program(lacking lacking.c LINK cublas13 cublasLt13 cufft11 curand10)
  library_test(lacking lacking a100 STATUS 3 EXPECT "4 refused.*4 refused"
    "cublasSgetrfBatched is not supported" "cublasLtLoggerSetLevel is not supported"
    "single or double precision is not supported" "Sobol generator is not supported")
endif()

# Where the toolkit has them. cuSOLVER imports from cuBLAS, so it must find its names in ours.
library_program(closed closed.c LINK ${CMAKE_DL_LIBS})
set(libraries cusolver cusparse)
set(functions cusolverDnCreate cusparseCreate)
foreach(library function IN ZIP_LISTS libraries functions)
  set(path ${WARPGAUGE_CUDA_INCLUDE}/../lib/lib${library}.so)
  if(EXISTS ${path} AND NOT WARPGAUGE_SANITIZE)
    library_test(${library} closed a100 ARGS ${path} ${function} STATUS 3
      EXPECT "it failed" "lib${library}[^ ]* cannot run on the simulator")
  endif()
endforeach()
