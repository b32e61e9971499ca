#include "correlate/cards.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "gpu/builtin.h"
#include "gpu/description.h"

static const char *past_punctuation(const char *name) {
    while (*name && !isalnum((unsigned char)*name))
        name++;
    return name;
}

static const char *past_brands(const char *name) {
    static const char *const brands[] = {"nvidia", "tesla", "geforce", "quadro"};
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        name = past_punctuation(name);
        if (!strncasecmp(name, brands[i], strlen(brands[i])))
            name += strlen(brands[i]);
    }
    return past_punctuation(name);
}

bool is_same_card(const char *a, const char *b) {
    a = past_brands(a);
    b = past_brands(b);
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) {
        a = past_punctuation(a + 1);
        b = past_punctuation(b + 1);
    }
    return !*a && !*b;
}

bool card_of_run(const RunInfo *info, Gpu *gpu) {
    const char *name = run_fact(info, FACT_GPU);
    const char *description = run_fact(info, FACT_GPU_DESCRIPTION);
    Error ignored;
    if (description)
        return gpu_parse(gpu, description, "", &ignored);
    for (const BuiltinGpu *builtin = builtin_gpus; name && builtin->name; builtin++)
        if (gpu_load(gpu, builtin->name, &ignored) &&
            (is_same_card(name, gpu->name) || is_same_card(name, gpu->product)))
            return true;
    return false;
}
