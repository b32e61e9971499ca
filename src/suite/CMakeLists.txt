warpgauge_layer(suite wg_report wg_store wg_history wg_import wg_gpu)
