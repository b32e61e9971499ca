add_subdirectory(common)

set(folders blas dnn fft rand)
set(libraries cublas cudnn cufft curand)
foreach(folder library IN ZIP_LISTS folders libraries)
  if(library IN_LIST WARPGAUGE_LIBRARIES AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(TARGET cublas13)
  add_subdirectory(${PROJECT_SOURCE_DIR}/bench/gemm ${PROJECT_BINARY_DIR}/bench/gemm)
endif()
