warpgauge_layer(site wg_suite wg_store wg_report wg_learn)
