warpgauge_layer(correlate wg_sample wg_gpu)
