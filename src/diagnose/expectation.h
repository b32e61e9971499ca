// What a good sample of one subject would count, at any size.
//
// The shape gives the volume of work by a law. Where good samples of one shape differed, as those
// of a grid-stride loop do, several counters vote on it instead, so that no one of them can
// hide its own growth. Every counter then has a law of the volume and the shape.
#pragma once

#include <math.h>

#include "diagnose/knots.h"

// What all subjects of a model share.
typedef struct {
    Counters counters;
    Landmarks landmarks;
    Conditions conditions;
    bool has_one_input; // runs are known to have the same, and this is not stored
    double quiet_ns;    // what machine_learn gave
} Setting;

// A size that was trained on.
typedef struct {
    double size, threads, volume, place;
    double time;     // 0 where there is none
    double *offsets; // for each counter, the logarithm of its value over its law's
} Station;

typedef struct {
    uint32_t counter;
    Law law; // gives the volume, with the counter for its TERM_VOLUME
} Voter;

typedef struct {
    Law law;
    bool is_local; // the offsets of neighbouring stations tell more than noise
    double error;  // relative, at a size that is left out
} Forecast;

enum { VOTERS = MOST_WITNESSES };

typedef struct {
    Law volume;
    Voter voters[VOTERS];
    uint32_t voter_count;
    Forecast *forecasts; // for each counter
    Station *stations;   // in order of place
    uint32_t station_count;
} Expectation;

// There must be a knot.
Expectation expectation_fit(Arena *arena, const Setting *setting, const Knots *knots);

// Orders samples by volume, and those of one volume by size.
static inline double station_place(double volume, double size) {
    return 0.9 * log(volume) + 0.1 * log(size);
}

// Sizes within this logarithm of one another are too alike to show how anything grows.
#define NARROW_SPAN 0.2

// All doubts are relative deviations.
typedef struct {
    double values[MOST_COUNTERS]; // NaN where the counter was never seen
    double volume;
    double stretch;     // how much more data each thread has than it had; mostly 1
    double beyond;      // the logarithm of how far the size lies outside those trained on
    bool is_below;      // rather than above them
    double growth;      // what errors are to be multiplied by, for that distance
    double count_doubt; // where training cannot have shown how counts grow
    double time_doubt;
    double most_time;  // what good code could take, as time jumps from size to size
    bool is_seen;      // the size is a station's
    bool has_odd_rows; // its data has rows, which may be aligned unlike any that were seen
} Expected;

void expectation_of(const Expectation *expectation, const Setting *setting, const Row *row,
                    Expected *expected);
