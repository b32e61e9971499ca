warpgauge_layer(predict wg_learn wg_import wg_correlate wg_power)

set(shipped ${PROJECT_SOURCE_DIR}/models/simulated.wgm)
set_source_files_properties(shipped.c PROPERTIES
  COMPILE_DEFINITIONS SHIPPED_MODELS="${shipped}" OBJECT_DEPENDS ${shipped})
