#include "gpu/builtin.h"

#include <stddef.h>
#include <strings.h>

const BuiltinGpu builtin_gpus[] = {
#include "builtin_gpus.inc"
    {NULL, NULL},
};

static const BuiltinGpu bases[] = {
#include "builtin_bases.inc"
    {NULL, NULL},
};

static const BuiltinGpu *find(const BuiltinGpu *builtin, const char *name) {
    for (; builtin->name; builtin++)
        if (!strcasecmp(builtin->name, name))
            return builtin;
    return NULL;
}

const BuiltinGpu *builtin_gpu_find(const char *name) {
    return find(builtin_gpus, name);
}

const BuiltinGpu *builtin_base_find(const char *name) {
    const BuiltinGpu *card = builtin_gpu_find(name);
    return card ? card : find(bases, name);
}
