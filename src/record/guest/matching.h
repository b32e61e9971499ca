// Whether a function is one that --function names.
#pragma once

#include "record/log.h"

typedef struct {
    const char *symbol;
    char full[LONGEST_REGION_NAME + 1];  // "void ns::Grid<float>::step<2>(int)"
    char plain[LONGEST_REGION_NAME + 1]; // "ns::Grid::step"
    char brief[LONGEST_REGION_NAME + 1]; // "ns::Grid<float>::step<2>"
} FunctionName;

void function_name_of(FunctionName *name, const char *symbol);

// A pattern is any of the spellings, with as few of its scopes as one likes, and may have
// wildcards.
bool function_matches(const FunctionName *name, const char *pattern);
