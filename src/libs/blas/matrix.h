// Element types, and matrices as the kernels see them.
#pragma once

#include <library_types.h>

#include "libs/blas/arguments.h"
#include "libs/common/library.h"

enum { MAX_GRID_BATCH = 65535 };

Element element_from_cuda(cudaDataType type);
const char *element_name(Element type); // as in the names of kernels
size_t element_bytes(Element type);
Element element_sum(Element type); // what arithmetic on it is done in
Element element_real(Element type);
bool element_is_complex(Element type);

Matrix matrix_by_columns(const void *address, Element type, int64_t leading);
Matrix matrix_transposed(Matrix matrix);
Matrix matrix_from(Matrix matrix, int64_t row, int64_t column);
Matrix matrix_from_batch(Matrix matrix, int64_t first);

// A column. With a negative increment it starts at its far end, as in the BLAS.
Matrix matrix_from_vector(const void *address, Element type, int64_t length, int64_t increment);

Scalar scalar_constant(Element sum, int value);
Scalar scalar_from(const void *address, Element type, bool is_on_device);
bool scalar_is_known_zero(Scalar scalar);

// Runs the transform kernel, with arithmetic in `sum`.
CUresult matrix_transform(TransformArguments work, Element sum, int64_t batch, CUstream stream);
