find_library(JSON_C_LIBRARY json-c REQUIRED)
warpgauge_layer(report wg_history wg_diagnose wg_predict wg_correlate wg_import wg_sample wg_gpu ${JSON_C_LIBRARY})

# Each page is web/NAME/main.js with all that it imports, as the PageBundle NAME_bundle.
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE web CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*/page.json)
file(GLOB entries CONFIGURE_DEPENDS web/*/main.js)
foreach(entry ${entries})
  get_filename_component(folder ${entry} DIRECTORY)
  get_filename_component(page ${folder} NAME)
  add_custom_command(OUTPUT ${page}_bundle.c DEPENDS bundle.py ${web}
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/bundle.py ${page} ${page}_bundle.c)
  target_sources(wg_report PRIVATE ${page}_bundle.c)
endforeach()
