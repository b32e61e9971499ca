find_library(JSON_C_LIBRARY json-c REQUIRED)
warpgauge_layer(report wg_history wg_correlate wg_import wg_sample wg_gpu ${JSON_C_LIBRARY})
