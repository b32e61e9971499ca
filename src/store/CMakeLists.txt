find_library(ZSTD_STATIC libzstd.a REQUIRED)
warpgauge_layer(store wg_profile ${ZSTD_STATIC})
