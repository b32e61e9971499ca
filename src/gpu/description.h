// Reading, changing and writing GPU descriptions.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "gpu/gpu.h"

// A built-in name, or the path of an INI file.
bool gpu_load(Gpu *gpu, const char *name_or_path, Error *error);

// `origin` names the text in messages. It may extend only what is built in.
bool gpu_parse(Gpu *gpu, const char *text, const char *origin, Error *error);

// Applies "key=value". Call gpu_check after the last one.
bool gpu_set(Gpu *gpu, const char *assignment, Error *error);

// Checks the rules that span keys, such as l1_latency < l2_latency < dram_latency.
bool gpu_check(const Gpu *gpu, Error *error);

// Text from which gpu_parse makes the same description, in any locale.
void gpu_write(const Gpu *gpu, Text *text);

// The same, with each key's meaning in a comment.
void gpu_write_explained(const Gpu *gpu, Text *text);
