// Numbers and names as people read them.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/text.h"
#include "metrics/records.h"

// Returned by value, so `.text` lasts to the end of the statement that asked for it.
typedef struct {
    char text[256];
} Words;

Words words_time(double nanoseconds); // 12.3 us
Words words_count(double count);      // 4.19M
Words words_bytes(double bytes);      // 1.05 MB
Words words_energy(double joules);    // 2.10 mJ
Words words_percent(double ratio);    // 38%
Words words_change(double ratio);     // +38%
Words words_metric(Metric metric, double value);
Words words_plural(uint64_t count, const char *one, const char *many); // 3 launches
Words words_extent(Dim3 extent);                                       // 32x8
Words words_place(SourceLine where); // file.cu:41, or nothing where unknown

// Shortens a kernel's name to `width` characters, giving up its namespaces first.
Words words_kernel(const char *name, unsigned width);

// A line of source in at most `width` characters, with spaces for its tabs.
Words words_code(const char *line, unsigned width);

// The length of the UTF-8 character that `text` starts with; 0 for a byte that starts none.
unsigned character_length(const char *text);
unsigned character_count(const char *text);

// Names come from programs and files, and must not steer the terminal: control characters other
// than those in `allowed` print as '?'.
void print_safely(FILE *file, const char *text, const char *allowed);

// A line for each text, with `start` in front.
void print_each(FILE *file, const char *start, const char *const *texts, uint32_t count);

// Prints one line safely, and empties it for the next.
void print_and_clear(FILE *file, Text *line);
