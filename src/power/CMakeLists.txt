warpgauge_layer(power wg_gpu wg_metrics)
