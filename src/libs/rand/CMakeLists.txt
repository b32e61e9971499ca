warpgauge_library(curand VERSIONS 10 SOURCES generator.c)
warpgauge_kernels(curand_code random_kernels kernels.cu)
