warpgauge_layer(findings wg_profile wg_gpu)
