// Annotated source: a kernel's text, with what each line cost.
#pragma once

#include "profile/summary.h"

typedef struct {
    SourceLine where;
    const char *text;    // NULL where the source could not be read
    bool starts_passage; // it does not follow the line before
    DetailValues values; // over every place that it was inlined into; zero if it only gives context
    double share;        // of the kernel's cost: warp-cycles if the detail is timed, else work
    double inlined_share; // of the lines that were inlined into this one
} ListingLine;

// By file, the kernel's own first, then by line. Empty for a kernel without detail.
typedef LIST(ListingLine) Listing;

// The arena must have an escape.
Listing listing_make(Arena *arena, const KernelSummary *kernel);

// The same, for an arena that has none.
bool listing_try(Listing *listing, Arena *arena, const KernelSummary *kernel, Error *error);

// What part of the kernel's cost these values are. Waits for memory count where the access is.
double listing_share(const KernelDetail *detail, const DetailValues *values);

// NULL where the profile lacks it.
const char *listing_text(const KernelDetail *detail, SourceLine where);
