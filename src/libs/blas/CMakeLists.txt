# The products, which cuDNN uses too.
warpgauge_layer(gemm wg_library m)
foreach(kernels gemm_simt gemv finish transform)
  warpgauge_kernels(wg_gemm ${kernels}_kernels kernels/${kernels}.cu)
endforeach()

function(tensor_kernels family tiles architecture)
  warpgauge_kernels(wg_gemm ${family}_kernels kernels/gemm_tensor.cu
    ARCHITECTURE ${architecture} FLAGS -DFAMILY=${family} -DTILES=${tiles})
endfunction()
tensor_kernels(hmma_f16 HALF_TILES 80)
tensor_kernels(hmma_bf16 HALF_TILES 80)
tensor_kernels(hmma_tf32 TF32_TILES 80)
tensor_kernels(dmma_f64 DMMA_TILES 80)
tensor_kernels(hmma_sm70 SM70_TILES 75)
tensor_kernels(hmma_f16sums HALF_SUM_TILES 75)

file(GLOB sources CONFIGURE_DEPENDS classic/*.c)
warpgauge_library(cublas VERSIONS 12 13 SOURCES ${sources} LINK wg_gemm)
foreach(kernels vector reduction solve)
  warpgauge_kernels(cublas_code ${kernels}_kernels kernels/${kernels}.cu)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS lt/*.c)
warpgauge_library(cublasLt VERSIONS 12 13 SOURCES ${sources} LINK wg_gemm)
