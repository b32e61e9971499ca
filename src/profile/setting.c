// The facts that must agree for two runs' cases to be compared.
#include <string.h>

#include "profile/cases.h"

static const char *const setting_facts[] = {FACT_MACHINE, FACT_HARDWARE,        FACT_ENVIRONMENT,
                                            FACT_GPU,     FACT_GPU_DESCRIPTION, FACT_MODE,
                                            FACT_CACHE,   FACT_MODEL_VERSION};

static const char *fact_or_nothing(const RunInfo *info, const char *key) {
    const char *value = run_fact(info, key);
    return value ? value : "";
}

const char *setting_difference(const RunInfo *a, const RunInfo *b) {
    for (size_t i = 0; i < COUNT_OF(setting_facts); i++)
        if (strcmp(fact_or_nothing(a, setting_facts[i]), fact_or_nothing(b, setting_facts[i])))
            return setting_facts[i];
    return NULL;
}

void setting_key(const RunInfo *info, Text *key) {
    for (size_t i = 0; i < COUNT_OF(setting_facts); i++) {
        const char *value = fact_or_nothing(info, setting_facts[i]);
        text_format(key, "%zu:%s", strlen(value), value);
    }
}

void setting_label(const RunInfo *info, Text *label) {
    static const char *const shown[] = {FACT_GPU, FACT_GPU_CHANGES, FACT_MACHINE, FACT_ENVIRONMENT};
    size_t start = label->length;
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        if (*fact_or_nothing(info, shown[i]))
            text_format(label, "%s%s", label->length > start ? ", " : "", run_fact(info, shown[i]));
    if (label->length == start)
        text_format(label, "unnamed machine");
    const char *mode = run_fact(info, FACT_MODE), *cache = run_fact(info, FACT_CACHE);
    if (mode && strcmp(mode, "timing"))
        text_format(label, ", %s", mode);
    if (cache && strcmp(cache, "warm"))
        text_format(label, ", %s cache", cache);
}
