# Finds nvcc and NVIDIA's headers, and builds and runs CUDA test programs.
#
#   WARPGAUGE_CUDA_INCLUDE, WARPGAUGE_CUDA_MAJOR   the toolkit's headers and their major version
#   WARPGAUGE_RUNTIME_VERSIONS                     the runtimes that we have headers for: 12, 13
#   WARPGAUGE_RUNTIME<version>_INCLUDE             those headers
#   cuda_headers                                   a target that gives the toolkit's headers

find_program(WARPGAUGE_NVCC nvcc
  PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin DOC "NVIDIA's CUDA compiler")
set(WARPGAUGE_CUDA12_INCLUDE "" CACHE STRING
  "Folders with the CUDA 12 runtime's headers and their crt/, to build libcudart.so.12")
set(WARPGAUGE_CUDA_PROGRAMS "" CACHE PATH
  "Another build folder, already built, whose CUDA programs this one reuses")
if(NOT WARPGAUGE_NVCC)
  message(FATAL_ERROR "nvcc was not found. Run `make`, which installs it, or set WARPGAUGE_NVCC.")
endif()

# Only nvcc knows where its headers are: it may be a script, a link or part of a Python wheel.
function(warpgauge_find_toolkit_headers result)
  execute_process(COMMAND ${WARPGAUGE_NVCC} --dryrun -E -x cu /dev/null
    OUTPUT_VARIABLE plan ERROR_VARIABLE plan)
  string(REGEX MATCH "INCLUDES=\"-I([^\"]+)\"" found "${plan}")
  foreach(folder ${CMAKE_MATCH_1} /usr/include)
    if(EXISTS ${folder}/cuda.h)
      file(REAL_PATH ${folder} folder)
      set(${result} ${folder} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "${WARPGAUGE_NVCC} does not lead to cuda.h. It said:\n${plan}")
endfunction()

warpgauge_find_toolkit_headers(WARPGAUGE_CUDA_INCLUDE)
file(STRINGS ${WARPGAUGE_CUDA_INCLUDE}/cuda.h version_line REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "([0-9]+)[0-9][0-9][0-9]" version_line "${version_line}")
set(WARPGAUGE_CUDA_MAJOR ${CMAKE_MATCH_1})
if(NOT WARPGAUGE_CUDA_MAJOR MATCHES "^1[23]$")
  message(FATAL_ERROR "${WARPGAUGE_NVCC} belongs to CUDA ${WARPGAUGE_CUDA_MAJOR}; 12 or 13 is needed.")
endif()

set(WARPGAUGE_RUNTIME_VERSIONS ${WARPGAUGE_CUDA_MAJOR})
set(WARPGAUGE_RUNTIME${WARPGAUGE_CUDA_MAJOR}_INCLUDE ${WARPGAUGE_CUDA_INCLUDE})
if(WARPGAUGE_CUDA12_INCLUDE AND NOT WARPGAUGE_CUDA_MAJOR EQUAL 12)
  list(APPEND WARPGAUGE_RUNTIME_VERSIONS 12)
  set(WARPGAUGE_RUNTIME12_INCLUDE ${WARPGAUGE_CUDA12_INCLUDE})
  # NVIDIA's wheels keep crt/ apart, in a package beside the runtime's.
  list(GET WARPGAUGE_CUDA12_INCLUDE 0 runtime_headers)
  if(EXISTS ${runtime_headers}/../../cuda_nvcc/include/crt)
    list(APPEND WARPGAUGE_RUNTIME12_INCLUDE ${runtime_headers}/../../cuda_nvcc/include)
  endif()
endif()
message(STATUS "CUDA ${WARPGAUGE_CUDA_MAJOR} in ${WARPGAUGE_CUDA_INCLUDE}; "
  "runtimes to build: ${WARPGAUGE_RUNTIME_VERSIONS}")

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${WARPGAUGE_CUDA_INCLUDE})

if(WARPGAUGE_CUDA_PROGRAMS)
  set(WARPGAUGE_PROGRAM_DIR ${WARPGAUGE_CUDA_PROGRAMS}/programs)
else()
  set(WARPGAUGE_PROGRAM_DIR ${PROJECT_BINARY_DIR}/programs)
  file(MAKE_DIRECTORY ${WARPGAUGE_PROGRAM_DIR})
endif()

# warpgauge_cuda_program(NAME SOURCE [FLAG...] [DEPENDS FILE...]): has nvcc make the file
# ${WARPGAUGE_PROGRAM_DIR}/NAME, as the target program_NAME. With flags such as -ptx, -fatbin or
# -shared it need not be a program. Without an architecture among the flags it is for sm_80.
function(warpgauge_cuda_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" DEPENDS)
  if(WARPGAUGE_CUDA_PROGRAMS)
    add_custom_target(program_${name})
    return()
  endif()
  set(flags ${arg_UNPARSED_ARGUMENTS})
  if(NOT flags MATCHES "(^|;)(-arch|-gencode)")
    list(APPEND flags -arch=sm_80)
  endif()
  get_filename_component(source ${source} ABSOLUTE)
  set(output ${WARPGAUGE_PROGRAM_DIR}/${name})
  add_custom_command(OUTPUT ${output}
    COMMAND ${WARPGAUGE_NVCC} ${source} ${flags} -I${PROJECT_SOURCE_DIR}/tests
            -L${WARPGAUGE_CUDA_INCLUDE}/../lib -MD -MF ${output}.d -MT ${output} -o ${output}
    DEPENDS ${source} ${arg_DEPENDS}
    DEPFILE ${output}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building CUDA program ${name}"
    VERBATIM)
  add_custom_target(program_${name} ALL DEPENDS ${output})
endfunction()

# What a test needs in its environment to load our libraries into a program that nvcc built.
set(WARPGAUGE_TEST_ENVIRONMENT "")
if(WARPGAUGE_SANITIZE)
  # AddressSanitizer must be the first library of a process. What the process leaks is its own
  # affair, and CUDA programs leave their contexts to the operating system.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(WARPGAUGE_TEST_ENVIRONMENT LD_PRELOAD=${asan} ASAN_OPTIONS=detect_leaks=0)
endif()

# warpgauge_simulated_test(NAME PROGRAM [ARGS ARGUMENT...] [OPTIONS OPTION...]
#                          [STATUS NUMBER] [EXPECT REGEX...] [REJECT REGEX...])
# A test that runs `warpgauge run OPTIONS -- PROGRAM ARGS`. PROGRAM is a name given to
# warpgauge_cuda_program, or a full path. The test passes when the exit status is STATUS (0 unless
# given) and the output matches every EXPECT and no REJECT.
function(warpgauge_simulated_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" STATUS "ARGS;OPTIONS;EXPECT;REJECT")
  if(NOT program MATCHES "^[/$]")
    set(program ${WARPGAUGE_PROGRAM_DIR}/${program})
  endif()
  if(NOT DEFINED arg_STATUS)
    set(arg_STATUS 0)
  endif()
  set(command ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/warpgauge run ${arg_OPTIONS}
      -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.wgp -- ${program} ${arg_ARGS})
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
    "-DRUN=${command}" "-DENVIRONMENT=${WARPGAUGE_TEST_ENVIRONMENT}" -DSTATUS=${arg_STATUS}
    "-DEXPECT=${arg_EXPECT}" "-DREJECT=${arg_REJECT}"
    -P ${PROJECT_SOURCE_DIR}/cmake/CudaTestRun.cmake)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)
