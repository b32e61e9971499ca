// Arrays on the device, each with a mirror on the host in which a test works out what it expects.
#pragma once

#include <complex.h>
#include <cuda.h>
#include <library_types.h>
#include <math.h>
#include <stdbool.h>

#include "base/bits.h"
#include "support/unit.h"

typedef double complex Number;

typedef struct {
    cudaDataType type;
    size_t count;
    Number *values;
    void *device;
} Array;

#define assert_ok(call) assert_int_equal(call, 0)
#define ARRAY_TEST(function) cmocka_unit_test_setup_teardown(function, arrays_start, arrays_release)

int arrays_start(void **state);
int arrays_release(void **state);

bool type_is_complex(cudaDataType type);
size_t type_bytes(cudaDataType type);
int random_up_to(int largest);

// Small whole numbers, whose products and sums are exact in any order.
Array array_random(cudaDataType type, size_t count);
// NaN, which spoils whatever reads it.
Array array_poisoned(cudaDataType type, size_t count);
// Random, but poisoned between its columns.
Array array_matrix(cudaDataType type, int rows, int columns, int leading, int batch);
// The same values on the device, or where the host can read them as `type`.
Array array_of(cudaDataType type, Number value);
const void *host_scalar(cudaDataType type, Number value);

void *array_at(const Array *array, size_t index);
// On the device, pointers to each of a batch, last first.
void *array_pointers(const Array *array, long long stride, int batch);
void array_upload(const Array *array);
void array_download(Array *array);

// The device must hold the mirror's values, but for `tolerance` and their rounding to the type.
void array_expect(const Array *array, double tolerance);

// Where the BLAS keeps element i of a vector.
static inline size_t vector_index(int i, int length, int increment) {
    return increment < 0 ? (i + 1 - length) * increment : i * increment;
}
