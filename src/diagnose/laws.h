// How a counter grows with a sample's size: a sum of at most three terms from a short list.
// Counts of regular code follow such a law exactly, and so can be told far beyond the sizes seen.
#pragma once

#include "diagnose/runs.h"

// In order of preference. The volume is the amount of work, which the shape may not show.
typedef enum {
    TERM_VOLUME,
    TERM_SIZE,
    TERM_ONE,
    TERM_BLOCKS,
    TERM_ACROSS,
    TERM_DOWN,
    TERM_CONTENTION, // the volume times the other threads
    TERM_SIZE_ACROSS,
    TERM_SIZE_DOWN,
    TERM_SIZE_ROOT,
    TERM_SIZE_LOG,
    TERM_SIZE_SQUARED,
    TERM_COUNT
} Term;

// Sets of terms, as bits.
enum {
    TERMS_ALL = (1 << TERM_COUNT) - 1,
    TERMS_OF_SHAPE = TERMS_ALL & ~(1 << TERM_VOLUME | 1 << TERM_CONTENTION),
    TERMS_WITH_VOLUME = (1 << TERM_SIZE_ACROSS) - 1,
    MOST_TERMS = 3,
    MOST_POINTS = 64,
};

typedef struct {
    double of[TERM_COUNT];
} Terms;

Terms terms_of(const Shape *shape, double volume);

typedef struct {
    uint32_t count; // 0 where there was nothing to learn from
    uint32_t terms[MOST_TERMS];
    double factors[MOST_TERMS];
    double error; // relative, for a point that is left out; root mean square
} Law;

// NaN for a law without terms.
double law_value(const Law *law, const Terms *terms);

typedef struct {
    Terms terms;
    double value, trifle;
    double miss; // set by the fit: the relative error when this point is left out
} Point;

typedef struct {
    unsigned terms;
    bool has_first; // the law must have the first of them
    bool is_noisy;  // the points were measured, and may have drifted
} LawRules;

// Takes the simplest law that is about as good as any.
Law law_fit(Point *points, uint32_t count, LawRules rules);
