// Checking and writing a whole description.
#include "gpu/description.h"

#include <string.h>

#include "gpu/layer.h"

static bool check_order(const char *low_name, uint32_t low, const char *high_name, uint32_t high,
                        Error *error) {
    return low < high || error_set(error, ERROR_INVALID, "%s (%u) must be less than %s (%u)",
                                   low_name, low, high_name, high);
}

static bool check_power_of_two(const char *name, uint32_t value, Error *error) {
    return count_bits(value) == 1 ||
           error_set(error, ERROR_INVALID, "%s is %u, but must be a power of two", name, value);
}

bool gpu_check(const Gpu *gpu, Error *error) {
    if (gpu->shared_kib_per_sm > gpu->l1_kib)
        return error_set(error, ERROR_INVALID,
                         "shared_kib_per_sm (%u) is a part of l1_kib (%u) and cannot exceed it; "
                         "change the two together",
                         gpu->shared_kib_per_sm, gpu->l1_kib);
    return check_power_of_two("l2_partitions", gpu->l2_partitions, error) &&
           check_power_of_two("l2_fetch_bytes", gpu->l2_fetch_bytes, error) &&
           check_power_of_two("dram_row_bytes", gpu->dram_row_bytes, error) &&
           check_order("l1_latency", gpu->l1_latency, "l2_latency", gpu->l2_latency, error) &&
           check_order("l2_latency", gpu->l2_latency, "dram_latency", gpu->dram_latency, error) &&
           check_order("shared_reserved_bytes", gpu->shared_reserved_bytes,
                       "the bytes in shared_kib_per_sm", gpu->shared_kib_per_sm * 1024, error);
}

static void write_keys(const Gpu *gpu, bool explained, Text *text) {
    enum { COMMENT_COLUMN = 34 };
    text_format(text, "format = %d\n", GPU_FORMAT_VERSION);
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++) {
        if (key == gpu_keys || strcmp(key->section, key[-1].section))
            text_format(text, "\n[%s]\n", key->section);
        const char *quote = key->type == GPU_KEY_TEXT ? "\"" : "";
        size_t start = text->length;
        text_format(text, "%s = %s%s%s", key->name, quote, gpu_key_value(gpu, key).text, quote);
        int padding = MAX(COMMENT_COLUMN - (int)(text->length - start), 1);
        if (explained)
            text_format(text, "%*s# %s", padding, "", key->meaning);
        if (explained && key->words) {
            text_format(text, ": ");
            gpu_key_list_words(key, text);
        }
        text_format(text, "\n");
    }
}

void gpu_write(const Gpu *gpu, Text *text) {
    write_keys(gpu, false, text);
}

void gpu_write_explained(const Gpu *gpu, Text *text) {
    write_keys(gpu, true, text);
}
