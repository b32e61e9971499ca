#include "libs/arrays.h"

#include <stdlib.h>

#include "learn/random.h"

enum { MAX_ARRAYS = 4096 };

static Array arrays[MAX_ARRAYS];
static size_t array_count;
static Random source;

int arrays_start(void **state) {
    (void)state;
    CUcontext context;
    source = (Random){.state = 1};
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context);
}

int arrays_release(void **state) {
    (void)state;
    for (; array_count; array_count--) {
        free(arrays[array_count - 1].values);
        assert_ok(cuMemFree((CUdeviceptr)arrays[array_count - 1].device));
    }
    return 0;
}

bool type_is_complex(cudaDataType type) {
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

size_t type_bytes(cudaDataType type) {
    switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_64F:
    case CUDA_C_32F: return 8;
    case CUDA_C_64F: return 16;
    default: return 4;
    }
}

int random_up_to(int largest) {
    return (int)random_below(&source, largest + 1);
}

// For normal numbers that the type holds exactly, zero and NaN.
static uint16_t encode_half(double value, int fraction_bits) {
    int exponent, bias = (1 << (14 - fraction_bits)) - 1;
    if (value == 0 || isnan(value))
        return value == 0 ? 0 : 0x7fff;
    int significand = (int)ldexp(frexp(fabs(value), &exponent), fraction_bits + 1);
    return (value < 0) << 15 | (((exponent + bias - 2) << fraction_bits) + significand);
}

static double decode_half(uint16_t bits, int fraction_bits) {
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = (bits & 0x7fff) >> fraction_bits;
    int significand = (bits & ((1 << fraction_bits) - 1)) + (exponent ? 1 << fraction_bits : 0);
    if (exponent > 2 * bias)
        return NAN;
    return ldexp(bits >> 15 ? -significand : significand, MAX(exponent, 1) - bias - fraction_bits);
}

static void encode(cudaDataType type, void *bytes, size_t i, Number value) {
    switch (type) {
    case CUDA_R_8I: ((int8_t *)bytes)[i] = isnan(creal(value)) ? INT8_MAX : (int8_t)value; break;
    case CUDA_R_32I: ((int *)bytes)[i] = isnan(creal(value)) ? INT32_MAX : (int)value; break;
    case CUDA_R_16F: ((uint16_t *)bytes)[i] = encode_half(creal(value), 10); break;
    case CUDA_R_16BF: ((uint16_t *)bytes)[i] = encode_half(creal(value), 7); break;
    case CUDA_R_32F: ((float *)bytes)[i] = (float)value; break;
    case CUDA_R_64F: ((double *)bytes)[i] = creal(value); break;
    case CUDA_C_32F: ((float complex *)bytes)[i] = (float complex)value; break;
    default: ((Number *)bytes)[i] = value;
    }
}

static Number decode(cudaDataType type, const void *bytes, size_t i) {
    switch (type) {
    case CUDA_R_8I: return ((const int8_t *)bytes)[i];
    case CUDA_R_32I: return ((const int *)bytes)[i] == INT32_MAX ? NAN : (double)((int *)bytes)[i];
    case CUDA_R_16F: return decode_half(((const uint16_t *)bytes)[i], 10);
    case CUDA_R_16BF: return decode_half(((const uint16_t *)bytes)[i], 7);
    case CUDA_R_32F: return ((const float *)bytes)[i];
    case CUDA_R_64F: return ((const double *)bytes)[i];
    case CUDA_C_32F: return ((const float complex *)bytes)[i];
    default: return ((const Number *)bytes)[i];
    }
}

static Array allocate(cudaDataType type, size_t count) {
    Array array = {type, count, calloc(count + 1, sizeof(Number)), NULL};
    CUdeviceptr address;
    assert_ok(cuMemAlloc(&address, MAX(count, 1) * type_bytes(type)));
    array.device = (void *)address;
    assert_true(array_count < MAX_ARRAYS);
    return arrays[array_count++] = array;
}

Array array_matrix(cudaDataType type, int rows, int columns, int leading, int batch) {
    size_t count = (size_t)leading * columns * batch;
    Array array = allocate(type, count ? count - (leading - rows) : 0);
    for (size_t i = 0; i < array.count; i++) {
        array.values[i] = i % leading < (size_t)rows ? random_up_to(4) - 2.0 : NAN;
        if (type_is_complex(type))
            array.values[i] += (random_up_to(4) - 2) * I;
    }
    array_upload(&array);
    return array;
}

Array array_random(cudaDataType type, size_t count) {
    return array_matrix(type, 1, (int)count, 1, 1);
}

Array array_poisoned(cudaDataType type, size_t count) {
    Array array = allocate(type, count);
    for (size_t i = 0; i < count; i++)
        array.values[i] = NAN;
    array_upload(&array);
    return array;
}

Array array_of(cudaDataType type, Number value) {
    Array array = allocate(type, 1);
    array.values[0] = value;
    array_upload(&array);
    return array;
}

const void *host_scalar(cudaDataType type, Number value) {
    static Number ring[8];
    static size_t next;
    void *room = &ring[next++ % COUNT_OF(ring)];
    encode(type, room, 0, value);
    return room;
}

void *array_at(const Array *array, size_t index) {
    return (char *)array->device + index * type_bytes(array->type);
}

void *array_pointers(const Array *array, long long stride, int batch) {
    Array room = array_random(CUDA_R_64F, batch);
    for (int i = 0; i < batch; i++) {
        void *pointer = array_at(array, (batch - 1 - i) * stride);
        assert_ok(cuMemcpyHtoD((CUdeviceptr)array_at(&room, i), &pointer, sizeof pointer));
    }
    return room.device;
}

void array_upload(const Array *array) {
    void *bytes = calloc(array->count + 1, sizeof(Number));
    for (size_t i = 0; i < array->count; i++)
        encode(array->type, bytes, i, array->values[i]);
    assert_ok(
        cuMemcpyHtoD((CUdeviceptr)array->device, bytes, array->count * type_bytes(array->type)));
    free(bytes);
}

void array_download(Array *array) {
    void *bytes = calloc(array->count + 1, sizeof(Number));
    assert_ok(cuCtxSynchronize());
    assert_ok(
        cuMemcpyDtoH(bytes, (CUdeviceptr)array->device, array->count * type_bytes(array->type)));
    for (size_t i = 0; i < array->count; i++)
        array->values[i] = decode(array->type, bytes, i);
    free(bytes);
}

static double rounding_of(cudaDataType type) {
    return type == CUDA_R_16F                         ? 0x1p-11
           : type == CUDA_R_16BF                      ? 0x1p-8
           : type == CUDA_R_32F || type == CUDA_C_32F ? 0x1p-24
                                                      : 0x1p-53;
}

void array_expect(const Array *array, double tolerance) {
    Array found = *array;
    found.values = calloc(array->count + 1, sizeof(Number));
    array_download(&found);
    for (size_t i = 0; i < array->count; i++) {
        Number expected = array->values[i], value = found.values[i];
        if (isnan(creal(expected) + cimag(expected))
                ? isnan(creal(value) + cimag(value))
                : cabs(value - expected) <= tolerance + rounding_of(array->type) * cabs(expected))
            continue;
        fail_msg("element %zu of %zu, of type %d, is %.9g%+.9gi and should be %.9g%+.9gi", i,
                 array->count, array->type, creal(value), cimag(value), creal(expected),
                 cimag(expected));
    }
    free(found.values);
}
