// Tensor cores multiply only real numbers, so a large complex product is rewritten as a real one.
#pragma once

#include "libs/blas/gemm.h"

bool gemm_is_better_as_real(const Gemm *gemm, const Card *card);
CUresult gemm_run_as_real(const Gemm *gemm, Workspace workspace, CUstream stream);
