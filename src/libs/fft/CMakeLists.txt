# CUDA 12 has cuFFT 11, and CUDA 13 has cuFFT 12.
warpgauge_library(cufft VERSIONS 11 12 SOURCES planning.c plans.c transform.c)
warpgauge_kernels(cufft_code fft_kernels kernels.cu)
