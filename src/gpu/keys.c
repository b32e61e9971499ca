#include "gpu/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/suggest.h"
#include "gpu/policies.h"

#define KEY(kind, group, field, ...)                                                               \
    {.section = #group,                                                                            \
     .name = #field,                                                                               \
     .type = (kind),                                                                               \
     .offset = offsetof(Gpu, field),                                                               \
     .size = sizeof((Gpu *)0)->field,                                                              \
     __VA_ARGS__},
#define RANGE(low, high, ...) .least = (low), .most = (high), .meaning = __VA_ARGS__
#define QUOTED(word) #word,
#define DEFAULT(value) .fallback = #value
#define TEXT(name, meaning)                                                                        \
    KEY(GPU_KEY_TEXT, card, name, RANGE(1, sizeof((Gpu *)0)->name - 1, meaning))
#define WHOLE(section, name, ...) KEY(GPU_KEY_WHOLE, section, name, RANGE(__VA_ARGS__))
#define REAL(section, name, ...) KEY(GPU_KEY_REAL, section, name, RANGE(__VA_ARGS__))
#define WORD(section, name, WORDS, ...)                                                            \
    KEY(GPU_KEY_WORD, section, name, .words = (const char *const[]){WORDS(QUOTED) NULL},           \
        .meaning = __VA_ARGS__)

// clang-format off
const GpuKey gpu_keys[GPU_KEY_COUNT] = {
    TEXT(name, "short name, as reports show it")
    TEXT(product, "device name, as programs see it")
#include "gpu/keys.def"
};
// clang-format on

const GpuKey *gpu_key_find(const char *name, Error *error) {
    const char *dot = strrchr(name, '.');
    Suggestion suggestion = {.typed = dot ? dot + 1 : name};
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
        if (!strcasecmp(key->name, suggestion.typed))
            return key;
    for (const GpuKey *key = gpu_keys; key < gpu_keys + GPU_KEY_COUNT; key++)
        suggestion_offer(&suggestion, key->name);
    error_set(error, ERROR_INVALID, "unknown key '%s'%s", name,
              suggestion.nearest ? "" : "; `warpgauge gpus a100` shows every key");
    suggestion_add_to(&suggestion, error);
    return NULL;
}

static bool store_text(char *field, const GpuKey *key, const char *value, Error *error) {
    size_t length = strlen(value);
    if (!length || (double)length > key->most)
        return error_set(error, ERROR_INVALID, "%s must have 1 to %d characters", key->name,
                         (int)key->most);
    for (const char *at = value; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("\x7f\";#", *at))
            return error_set(error, ERROR_INVALID,
                             "%s may not hold control characters, '\"', ';' or '#'", key->name);
    memset(field, 0, (size_t)key->most + 1);
    memcpy(field, value, length + 1);
    return true;
}

void gpu_key_list_words(const GpuKey *key, Text *text) {
    for (const char *const *word = key->words; *word; word++)
        text_format(text, "%s%s", word == key->words ? "" : word[1] ? ", " : " or ", *word);
}

// Ignores case, and takes a hyphen for an underscore.
static bool spells(const char *typed, const char *word) {
    while (*word && (*typed == '-' ? '_' : tolower((unsigned char)*typed)) == *word)
        typed++, word++;
    return !*typed && !*word;
}

static bool store_word(uint32_t *field, const GpuKey *key, const char *value, Error *error) {
    for (uint32_t i = 0; key->words[i]; i++) {
        if (spells(value, key->words[i])) {
            *field = i;
            return true;
        }
    }
    Text words = {0};
    gpu_key_list_words(key, &words);
    error_set(error, ERROR_INVALID, "%s is '%s', but must be %s", key->name, value,
              text_string(&words));
    text_release(&words);
    return false;
}

// NVIDIA writes 8.6 in prose and 86 in compiler flags.
static double capability_times_ten(double typed) {
    if (typed < 1 || typed >= 13)
        return typed;
    int tenths = (int)(typed * 10 + 0.5);
    return tenths / 10.0 == typed ? tenths : typed;
}

bool gpu_key_store(Gpu *gpu, const GpuKey *key, const char *value, Error *error) {
    void *field = (char *)gpu + key->offset;
    if (key->type == GPU_KEY_TEXT)
        return store_text(field, key, value, error);
    if (key->type == GPU_KEY_WORD)
        return store_word(field, key, value, error);
    double number;
    if (!decimal_parse(value, &number))
        return error_set(error, ERROR_INVALID,
                         "%s is '%s', which is not a number; write it like 1410 or 0.87, with no "
                         "unit or thousands separator",
                         key->name, value);
    if (key == &gpu_keys[GPU_KEY_INDEX_compute_capability])
        number = capability_times_ten(number);
    if (number < key->least || number > key->most)
        return error_set(error, ERROR_INVALID, "%s is %s, but must be from %s to %s (%s)",
                         key->name, value, decimal_format(key->least).text,
                         decimal_format(key->most).text, key->meaning);
    if (key->type == GPU_KEY_REAL)
        *(double *)field = number;
    else if (number == (uint32_t)number)
        *(uint32_t *)field = (uint32_t)number;
    else
        return error_set(error, ERROR_INVALID, "%s is %s, but must be a whole number", key->name,
                         value);
    return true;
}

double gpu_key_number(const Gpu *gpu, const GpuKey *key) {
    const void *field = (const char *)gpu + key->offset;
    return key->type == GPU_KEY_REAL ? *(const double *)field : *(const uint32_t *)field;
}

GpuValue gpu_key_value(const Gpu *gpu, const GpuKey *key) {
    const void *field = (const char *)gpu + key->offset;
    GpuValue value;
    snprintf(value.text, sizeof value.text, "%s",
             gpu_key_is_number(key)      ? decimal_format(gpu_key_number(gpu, key)).text
             : key->type == GPU_KEY_WORD ? key->words[*(const uint32_t *)field]
                                         : (const char *)field);
    return value;
}
