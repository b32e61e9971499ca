// One self-contained HTML file: the shell, styles and script that the build bundled from web/,
// around data as JSON. Text from users is only ever in the data.
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "report/json.h"

typedef struct {
    const char *before_data, *after_data;
} PageBundle;

extern const PageBundle profile_bundle;

// Releases the data.
bool page_print(FILE *file, const PageBundle *bundle, json_object *data, Error *error);

// An array of numbers that is built as text, which takes a fraction of json-c's time and memory. A
// zeroed Numbers is empty.
typedef struct {
    Text text;
} Numbers;

// Whole numbers exactly, others to six digits, and null for what is not finite.
void numbers_add(Numbers *numbers, double number);

// Releases the numbers. The arena is only for its escape.
json_object *numbers_finish(Numbers *numbers, Arena *arena);

// Its length in the page.
size_t page_bytes_of(json_object *value);
