// A GPU description: the numbers in one of gpus/*.ini.
#pragma once

#include <stdint.h>

// The same on every card that we describe.
enum {
    WARP_SIZE = 32,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    SHARED_BANKS = 32,
    MAX_THREADS_PER_BLOCK = 1024,
    MAX_REGISTERS_PER_THREAD = 255,
    DEFAULT_SHARED_BYTES_PER_BLOCK = 48 << 10, // more needs the kernel to opt in
};

enum { MAX_L2_PARTITIONS = 8 };

#define ADDRESS_MAPPINGS(X) X(hashed) X(linear)
#define NUMBER_MAPPING(word) MAPPING_##word,
enum { ADDRESS_MAPPINGS(NUMBER_MAPPING) };
#undef NUMBER_MAPPING

typedef struct {
    char name[64];     // "a100"
    char product[128]; // "NVIDIA A100-SXM4-80GB"
#define WHOLE(section, name, ...) uint32_t name;
#define REAL(section, name, ...) double name;
#define WORD(section, name, ...) uint32_t name;
#include "gpu/keys.def"
} Gpu;

static inline uint32_t gpu_max_shared_per_block(const Gpu *gpu) {
    return gpu->shared_kib_per_sm * 1024 - gpu->shared_reserved_bytes;
}
