// What one INI text says, before the description that it extends fills in the rest.
#pragma once

#include "gpu/keys.h"

enum { GPU_FORMAT_VERSION = 1 };

typedef struct {
    Gpu gpu;
    int line_of[GPU_KEY_COUNT]; // 0 while the key is unset
    char base[256];
    int base_line; // 0 when it extends nothing
} GpuLayer;

// `origin` names the text in messages.
bool gpu_layer_parse(GpuLayer *layer, const char *text, const char *origin, Error *error);
