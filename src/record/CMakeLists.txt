find_library(PFM_LIBRARY pfm REQUIRED)
warpgauge_layer(record wg_import ${PFM_LIBRARY})
set_source_files_properties(speed.c PROPERTIES COMPILE_OPTIONS -O2)

# What users' programs build against. It has a folder of its own, since a program that found it by a
# run path to lib/warpgauge would find our CUDA libraries there too.
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/record)
set(annotations guest/annotations.c guest/attach.c guest/meter.c guest/thread.c group.c)
add_library(regions SHARED ${annotations} guest/functions.c guest/matching.c guest/modules.c)
add_library(regions_archive STATIC ${annotations})
foreach(target regions regions_archive)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src INTERFACE include)
  # AddressSanitizer cannot be brought into a program that was built without it.
  target_compile_options(${target} PRIVATE -fno-sanitize=address)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME warpgauge
    LIBRARY_OUTPUT_DIRECTORY ${folder} ARCHIVE_OUTPUT_DIRECTORY ${folder})
endforeach()
target_compile_definitions(regions PRIVATE HAVE_DECL_BASENAME=1)
target_link_libraries(regions PRIVATE ${IBERTY_ARCHIVE})
target_link_options(regions PRIVATE -fno-sanitize=address LINKER:--exclude-libs,ALL
  LINKER:-Bsymbolic LINKER:-z,now LINKER:-z,nodelete LINKER:--no-undefined)
add_custom_command(TARGET regions POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libwarpgauge.so ${folder}/libperfpoint.so)
foreach(header warpgauge.h perfpoint.h)
  configure_file(include/${header} ${folder}/${header} COPYONLY)
endforeach()
add_dependencies(wg_record regions regions_archive)

install(DIRECTORY ${folder} DESTINATION lib/warpgauge)
