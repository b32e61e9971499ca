// The keys of a GPU description as a table, for code that treats them all alike.
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/text.h"
#include "gpu/gpu.h"

typedef enum { GPU_KEY_TEXT, GPU_KEY_WORD, GPU_KEY_WHOLE, GPU_KEY_REAL } GpuKeyType;

typedef struct {
    const char *section, *name, *meaning;
    GpuKeyType type;
    size_t offset, size;
    double least, most;       // for text, of its length
    const char *const *words; // ended by NULL
    const char *fallback;     // NULL where a description must give the key
} GpuKey;

enum {
    GPU_KEY_INDEX_name,
    GPU_KEY_INDEX_product,
#define WHOLE(section, name, ...) GPU_KEY_INDEX_##name,
#define REAL(section, name, ...) GPU_KEY_INDEX_##name,
#define WORD(section, name, ...) GPU_KEY_INDEX_##name,
#include "gpu/keys.def"
    GPU_KEY_COUNT
};

extern const GpuKey gpu_keys[GPU_KEY_COUNT];

// Ignores case, and a "section." in front.
const GpuKey *gpu_key_find(const char *name, Error *error);

bool gpu_key_store(Gpu *gpu, const GpuKey *key, const char *value, Error *error);

typedef struct {
    char text[sizeof((Gpu *)0)->product];
} GpuValue;

GpuValue gpu_key_value(const Gpu *gpu, const GpuKey *key);

// "a, b or c", for a key that takes a word.
void gpu_key_list_words(const GpuKey *key, Text *text);

static inline bool gpu_key_is_number(const GpuKey *key) {
    return key->type == GPU_KEY_WHOLE || key->type == GPU_KEY_REAL;
}

double gpu_key_number(const Gpu *gpu, const GpuKey *key);
