warpgauge_layer(library library_headers cuda)
