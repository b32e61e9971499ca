// The parts of a profile's page. web/profile/data.js has the type of each.
#pragma once

#include "report/page.h"
#include "report/pages.h"

// One profile on its way into the page.
typedef struct {
    Arena *arena; // has an escape
    const OpenProfile *open;
    const Summary *summary;
    NameTable kernel_numbers; // by full name
} PageRun;

// Its place in the summary, as a number; NaN for NULL.
double page_kernel_number(const PageRun *run, const KernelSummary *kernel);

// Adds "groups", "tracks" and "bars", and how they were made.
bool page_add_timeline(json_object *object, const PageRun *run, Error *error);

// Adds "source", "opcodes" and "activity" while they fit in `room`, which they use up.
void page_add_detail(json_object *object, Arena *arena, const KernelSummary *kernel, size_t *room);

// Adds the value if it fits, and else "cut": true.
void page_put_within(json_object *object, const char *key, json_object *value, size_t *room);

json_object *page_comparison(const Comparison *comparison, const PageRun *before,
                             const PageRun *after);
