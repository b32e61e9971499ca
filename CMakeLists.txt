cmake_minimum_required(VERSION 3.22)
project(warpgauge VERSION 0.2.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(WARPGAUGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WARPGAUGE_WERROR "Treat compiler warnings as errors" OFF)
option(WARPGAUGE_TESTS "Build the tests" ON)

include(cmake/Compiler.cmake)
include(cmake/Layers.cmake)
include(cmake/Cuda.cmake)

# In dependency order; docs/architecture.md says what each folder may use.
foreach(layer base gpu metrics power ptx trace exec lower timing online checkpoint device cuda libs
              replay profile import learn sample predict diagnose record findings correlate store
              history suite report site doctor cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(cmake/Install.cmake OPTIONAL)

add_subdirectory(bench)

if(WARPGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
