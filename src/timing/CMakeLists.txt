warpgauge_layer(timing wg_lower wg_trace wg_metrics wg_power)
file(GLOB policies CONFIGURE_DEPENDS policies/*/*.c)
target_sources(wg_timing PRIVATE ${policies})
