// A profile's samples as bars on tracks, for the page's timeline and for traces.
#pragma once

#include "profile/summary.h"

// Bars of one track follow each other without overlap. Those that would overlap, as nested ranges
// and the launches of several processes do, go to a track of the next level.
typedef struct {
    uint32_t device;
    uint32_t stream; // 0 for ranges
    uint32_t level;
    bool holds_ranges;
    double end_ns;
} Track;

typedef struct {
    Sample sample;               // with only the metrics of time, bytes and blocks
    const KernelSummary *kernel; // NULL unless it is a launch
    uint64_t launch;             // its id, as in `show`
    uint32_t track;
    double start_ns, time_ns; // a range lasts to the end of its last launch
    bool is_estimate;
} Bar;

typedef struct {
    Profile *profile;
    const Summary *summary;
    Arena *arena;
    bool end_to_end;            // the profile has no starts, or none that fit its durations
    LIST(double) launch_starts; // then, where each was put, for the ranges that follow
    LIST(Track) tracks;
    NameTable track_numbers;
    uint64_t launches;
    double latest_end_ns, latest_launch_end_ns;
} Timeline;

// The arena must have an escape.
bool timeline_start(Timeline *timeline, Arena *arena, Profile *profile, const Summary *summary,
                    Error *error);

// Skips the samples that have no duration. False at the end, with the error's kind ERROR_NONE, or
// on failure.
bool timeline_next(Timeline *timeline, Bar *bar, Error *error);
