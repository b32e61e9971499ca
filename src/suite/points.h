// The points of a suite's grids. A point is one run of one command, and gives one or more cases.
#pragma once

#include "suite/suite.h"

// A GPU with the keys that a grid changes.
typedef struct {
    const char *source;             // a built-in name, or the absolute path of a file
    const char *name, *description; // before the changes
    Parameters changes;
    const char *label; // "a100 l2_kib=20480"
} Card;

typedef struct {
    const Benchmark *benchmark;
    Parameters parameters;
    const Card *card;  // NULL off the simulator
    const char *label; // "transpose(n=256) on a100"
    const char *id;    // the same for as long as the name, the parameters and the card's label are
    // Checksums. A new version starts a new history; a new definition has commits measured again;
    // and new limits have their failures tried again.
    const char *version, *definition, *limits;
} Point;

typedef LIST(Point) Points;

// `benchmark_files` is their checksum. The suite's arena must have an escape.
bool points_make(Suite *suite, uint64_t benchmark_files, Points *points, Error *error);

// "transpose(n=256)", and the same with " on a100". The card's changes, which are a stored case's
// last parameters, count as part of the card.
const char *point_case_name(Arena *arena, const Point *point, const Case *of);
const char *point_case_label(Arena *arena, const Point *point, const Case *of);

// A label passes if it holds the text, or matches it as an extended regular expression.
bool label_matches(const char *label, const char *filter);

// A point also passes for NAME/CASE, which picks among the cases of a stock suite.
bool point_matches(const Point *point, const char *filter);
