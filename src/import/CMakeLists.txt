find_package(ZLIB REQUIRED)
warpgauge_layer(import wg_profile wg_learn ZLIB::ZLIB)
