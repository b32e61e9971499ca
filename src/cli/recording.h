// Following a running program: its records go into the profile, and onto the progress bar.
#pragma once

#include "base/text.h"
#include "cli/child.h"
#include "cli/following.h"
#include "cli/progress.h"
#include "metrics/collector.h"
#include "profile/digests.h"
#include "profile/summary.h"

// Set those before the gap, or some of them, and leave the rest zero.
typedef struct {
    Collector *collector;
    Profile *profile;
    Following *following; // NULL without a selection
    bool timed;
    bool publishes_later; // the caller will, if it likes the outcome
    const char *log;      // a file for the program's output and errors; NULL leaves them ours
    double timeout_s;     // 0 for none
    void (*watch)(void *watcher, const Sample *sample); // sees each sample that is stored
    void *watcher;
    Summary *summary; // likewise gets each, or NULL

    Child child;
    Progress progress;
    Text processes; // the int32_t id of each one that reached the simulator
    bool faulted, refused, damaged, timed_out;
    char complaint[400]; // the first fault or refusal
    uint64_t samples;
    Digest digest; // of those, where the run asks for one
    // Once storing has failed, records are still taken, so that the program can finish.
    bool store_failed;
    Error store_error;
    char problem[160]; // why the profile is incomplete; empty when it is whole
} Recording;

// Runs the program to its end. False when it could not be started, which leaves whatever is at the
// profile's path untouched.
bool recording_run(Recording *recording, char **argv, Error *error);
void recording_release(Recording *recording);

// The three steps of that, for a profile that several programs go into.
bool recording_begin(Profile *profile, Error *error);
bool recording_follow(Recording *recording, char **argv, Error *error);
void recording_end(Recording *recording);

// Stores a sample as if the program had sent it.
bool recording_add(Recording *recording, const Sample *sample, Error *error);

static inline bool recording_reached_simulator(const Recording *recording) {
    return recording->processes.length;
}
