// `run --digest` and `--reuse`. A program that an earlier profile knows is first rehearsed: run
// without timing, with that profile's durations on its clock. If timing would have seen the same,
// the earlier times are taken. Otherwise the program runs again, timed.
#pragma once

#include "cli/recording.h"

typedef struct Reuse Reuse;

// Without a path it only stores digests. The settings must outlive it.
Reuse *reuse_open(const char *path, const RunSettings *settings, const Choices *choices,
                  Error *error);
void reuse_close(Reuse *reuse);

// In place of recording_follow, which is all that it does where `reuse` is NULL. `part` is the key
// of a case, or empty.
bool reuse_follow(Reuse *reuse, const char *part, Recording *recording, char **argv, Error *error);

// How many parts have taken earlier times.
uint64_t reuse_count(const Reuse *reuse);

// Before recording_end. It closes the earlier profile and publishes the new one, which may replace
// it.
void reuse_end(Reuse *reuse, Recording *recording);
