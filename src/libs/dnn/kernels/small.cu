// The small kernels are compiled together, since nvcc spends longer on the headers than on them.
#include "libs/dnn/kernels/batch_norm.cuh"
#include "libs/dnn/kernels/blend.cuh"
#include "libs/dnn/kernels/ctc.cuh"
#include "libs/dnn/kernels/direct.cuh"
#include "libs/dnn/kernels/recurrent.cuh"
#include "libs/dnn/kernels/sampler.cuh"
