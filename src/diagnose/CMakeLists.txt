warpgauge_layer(diagnose wg_profile wg_learn z)
