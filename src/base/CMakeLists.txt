find_package(Threads REQUIRED)
warpgauge_layer(base Threads::Threads m)
