# With WARPGAUGE_FUZZ and clang, the target `fuzz` runs libFuzzer on each reader, and on whole
# launches. Otherwise the same targets are tests, which replay the seeds.
option(WARPGAUGE_FUZZ "Build the fuzz targets with libFuzzer" OFF)
set(WARPGAUGE_FUZZ_SECONDS 600 CACHE STRING "How long `fuzz` runs each target")

file(GLOB ptx_seeds CONFIGURE_DEPENDS seeds/*.ptx)
# Made by tests/image.
set(images scale.zstd.fatbin scale.lz4.fatbin scale.plain.fatbin scale.cubin)
list(TRANSFORM images PREPEND ${WARPGAUGE_PROGRAM_DIR}/ OUTPUT_VARIABLE fatbin_seeds)
list(TRANSFORM images PREPEND program_)

if(WARPGAUGE_FUZZ)
  set(checks -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_options(wg_base PUBLIC ${checks})
  add_custom_target(fuzz)
endif()

set(kernel_seeds ${ptx_seeds})
file(GLOB table_seeds CONFIGURE_DEPENDS ../import/files/*.csv ../import/files/*.json)
set(fatbin_library wg_ptx)
set(ptx_library wg_ptx)
set(kernel_library wg_rig)
set(table_library wg_import)
set(selection_seeds ${PROJECT_SOURCE_DIR}/tests/sample/format-1.sel)
set(selection_library wg_sample)
set(checkpoint_seeds ${PROJECT_SOURCE_DIR}/tests/replay/format-1.wgc)
set(checkpoint_library wg_checkpoint)
set(model_seeds ${PROJECT_SOURCE_DIR}/tests/predict/format-1.wgm)
set(model_library wg_predict)
file(GLOB results_seeds CONFIGURE_DEPENDS ../store/files/*.* ../store/files/asv/box/*.json)
set(results_library wg_import wg_store wg_history)
foreach(reader fatbin ptx kernel table results selection checkpoint model)
  add_executable(fuzz_${reader} ${reader}.c)
  set_target_properties(fuzz_${reader} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(fuzz_${reader} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${reader} PRIVATE ${${reader}_library})
  if(NOT WARPGAUGE_FUZZ)
    target_sources(fuzz_${reader} PRIVATE replay.c)
    add_test(NAME fuzz_${reader}_seeds COMMAND fuzz_${reader} ${${reader}_seeds})
    continue()
  endif()
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer,address,undefined)
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${reader}-corpus)
  file(MAKE_DIRECTORY ${corpus})
  add_custom_target(run_fuzz_${reader}
    COMMAND ${CMAKE_COMMAND} -E copy ${${reader}_seeds} ${corpus}
    COMMAND fuzz_${reader} ${corpus} -max_total_time=${WARPGAUGE_FUZZ_SECONDS} -timeout=10
    USES_TERMINAL VERBATIM)
  add_dependencies(run_fuzz_${reader} ${images})
  add_dependencies(fuzz run_fuzz_${reader})
endforeach()
