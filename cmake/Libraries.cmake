# Builds our stand-ins for NVIDIA's libraries; docs/libraries.md describes them.
#
#   library_headers        a target that gives NVIDIA's headers for them, and the toolkit's
#   WARPGAUGE_LIBRARIES    those whose headers were found, of cublas, cudnn, cufft and curand

set(WARPGAUGE_LIBRARY_INCLUDE "" CACHE PATH
  "A folder with the headers of cuBLAS, cuDNN 9, cuFFT and cuRAND that the toolkit lacks")

set(WARPGAUGE_LIBRARY_INCLUDES ${WARPGAUGE_LIBRARY_INCLUDE} ${WARPGAUGE_CUDA_INCLUDE})
add_library(library_headers INTERFACE)
target_include_directories(library_headers SYSTEM INTERFACE ${WARPGAUGE_LIBRARY_INCLUDES})

set(WARPGAUGE_LIBRARIES "")
foreach(header cublas.h cudnn_graph.h cufft.h curand.h)
  string(REGEX MATCH "^[a-z]+" library ${header})
  if(EXISTS ${WARPGAUGE_CUDA_INCLUDE}/${header} OR EXISTS ${WARPGAUGE_LIBRARY_INCLUDE}/${header})
    list(APPEND WARPGAUGE_LIBRARIES ${library})
  else()
    message(WARNING "Without ${header}, programs that use lib${library} will not run. "
      "`make` installs it; or set WARPGAUGE_LIBRARY_INCLUDE.")
  endif()
endforeach()

add_custom_target(libraries)

# warpgauge_kernels(TARGET SYMBOL SOURCE [ARCHITECTURE NUMBER] [FLAGS FLAG...]): compiles a .cu file
# and adds it to TARGET as `KernelImage SYMBOL`. Its PTX is for sm_75, the oldest that CUDA 13 has,
# unless ARCHITECTURE says otherwise. One cubin, for sm_80, gives the register counts.
function(warpgauge_kernels target symbol source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" ARCHITECTURE FLAGS)
  if(NOT arg_ARCHITECTURE)
    set(arg_ARCHITECTURE 75)
  endif()
  set(virtual compute_${arg_ARCHITECTURE})
  list(TRANSFORM WARPGAUGE_LIBRARY_INCLUDES PREPEND -I OUTPUT_VARIABLE includes)
  warpgauge_cuda_program(${symbol}.fatbin ${source} -fatbin -std=c++17 -I${PROJECT_SOURCE_DIR}/src
    ${includes} -gencode arch=${virtual},code=${virtual} -gencode arch=${virtual},code=sm_80
    ${arg_FLAGS})
  set(fatbin ${WARPGAUGE_PROGRAM_DIR}/${symbol}.fatbin)
  set(embedding ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/KernelImage.c.in ${embedding} @ONLY)
  set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS ${fatbin})
  target_sources(${target} PRIVATE ${embedding})
  add_dependencies(${target} program_${symbol}.fatbin)
endfunction()

# warpgauge_library(NAME VERSIONS NUMBER... SOURCES FILE... [LINK LIBRARY...]): for each version,
# libNAME.so.VERSION as the target NAMEVERSION. They share the object library NAME_code, to which
# warpgauge_kernels can add. What the sources do not define refuses by name.
function(warpgauge_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "VERSIONS;SOURCES;LINK")
  set(exports ${PROJECT_SOURCE_DIR}/src/cuda/exports)
  list(TRANSFORM WARPGAUGE_LIBRARY_INCLUDES PREPEND --include= OUTPUT_VARIABLE includes)
  add_library(${name}_code OBJECT ${arg_SOURCES})
  target_link_libraries(${name}_code PUBLIC wg_library ${arg_LINK})
  set_target_properties(${name}_code PROPERTIES C_VISIBILITY_PRESET default)
  foreach(version ${arg_VERSIONS})
    set(target ${name}${version})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}-exports)
    add_custom_command(OUTPUT ${folder}/stubs.c ${folder}/version.map
      COMMAND ${WARPGAUGE_PYTHON} -B ${exports}/libraries.py ${name} ${version} ${folder}
              --compiler=${CMAKE_C_COMPILER} ${includes}
      DEPENDS ${exports}/libraries.py ${exports}/generate.py
      COMMENT "Listing the exports of ${target}"
      VERBATIM)
    set_source_files_properties(${folder}/stubs.c PROPERTIES COMPILE_OPTIONS "-O0;-g0")
    add_library(${target} SHARED ${folder}/stubs.c)
    target_link_libraries(${target} PRIVATE ${name}_code)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
      C_VISIBILITY_PRESET default LINK_DEPENDS ${folder}/version.map
      INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
    target_link_options(${target} PRIVATE LINKER:--version-script=${folder}/version.map
      LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:--no-undefined)
    add_dependencies(libraries ${target})
  endforeach()
endfunction()
