# Every process under `warpgauge run` loads this into a namespace of its own, where a second copy
# of a sanitizer's runtime could not work.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX sanitize)
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

add_library(warpgauge-redirect SHARED audit.c compilers.c entry.c libraries.c object.c runtimes.c)
target_include_directories(warpgauge-redirect PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpgauge-redirect PRIVATE ${CMAKE_DL_LIBS})
foreach(version ${WARPGAUGE_RUNTIME_VERSIONS})
  get_target_property(names cudart${version} EXPORTED_NAMES)
  target_compile_definitions(warpgauge-redirect PRIVATE RUNTIME${version}_NAMES="${names}")
  add_dependencies(warpgauge-redirect cudart${version})
endforeach()
add_dependencies(warpgauge-redirect nvidia-ml)
