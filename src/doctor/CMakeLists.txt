warpgauge_layer(doctor wg_report wg_ptx)
warpgauge_embed_texts(python.c client_probe.inc client_probe.py)
