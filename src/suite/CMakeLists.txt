warpgauge_layer(suite wg_history wg_import wg_gpu)
