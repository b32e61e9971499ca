// The descriptions in gpus/, embedded at build time.
#pragma once

#define DEFAULT_GPU "a100"

typedef struct {
    const char *name;
    const char *text;
} BuiltinGpu;

// In order of name, ended by an entry whose name is NULL.
extern const BuiltinGpu builtin_gpus[];

// Ignores case. NULL when there is none.
const BuiltinGpu *builtin_gpu_find(const char *name);

// The same, but also finds the architectures in gpus/bases/, which are no whole cards.
const BuiltinGpu *builtin_base_find(const char *name);
