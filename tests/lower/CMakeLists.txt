add_library(test_listing STATIC listing.c)
target_link_libraries(test_listing PUBLIC wg_rig)
warpgauge_unit_tests(lower test_listing)
