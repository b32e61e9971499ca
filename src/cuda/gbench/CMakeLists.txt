# An LD_AUDIT library, like the redirect, and so without sanitizers too.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX sanitize)
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

add_library(warpgauge-gbench SHARED hooks.c calls.c ../redirect/libraries.c ../redirect/object.c)
target_include_directories(warpgauge-gbench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(warpgauge-gbench SYSTEM PRIVATE ${WARPGAUGE_CUDA_INCLUDE})
target_link_libraries(warpgauge-gbench PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(warpgauge-redirect warpgauge-gbench)
