warpgauge_layer(history wg_findings wg_profile wg_learn)
