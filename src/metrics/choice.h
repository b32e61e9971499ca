// Launches as a user names them, and what `run` is to do at those: start timing, or save them.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "base/error.h"
#include "metrics/stopwatch.h"

typedef enum { CHOOSE_NOTHING, CHOOSE_NUMBERS, CHOOSE_KERNEL, CHOOSE_RANGE } ChoiceKind;

enum { MAX_CHOICE_BYTES = 2048, MAX_CHOICES = 32 };

typedef struct {
    ChoiceKind kind;
    uint64_t first, last;
    char name[MAX_CHOICE_BYTES];
} LaunchChoice;

// "17", "3-7", "3-", "range:NAME", "kernel:NAME", or a kernel's name alone.
bool choice_parse(LaunchChoice *choice, const char *text, Error *error);

// "launch 17", "kernel NAME" and so on.
typedef struct {
    char text[MAX_CHOICE_BYTES + 64];
} ChoiceWords;

ChoiceWords choice_words(const LaunchChoice *choice);

// It lies in memory that all the processes of a run share.
typedef struct {
    // Asked for.
    LaunchChoice time_from;
    LaunchChoice chosen[MAX_CHOICES]; // to be saved or replayed; without any, all are
    uint32_t chosen_count;
    char checkpoint[PATH_MAX]; // where to save them; empty for nowhere
    bool digests;              // launches get a digest
    char durations[PATH_MAX];  // in a rehearsal: a file of doubles, one for each launch to be timed

    // What has happened.
    _Atomic uint64_t launches; // that have started, and so the number of the next
    atomic_bool is_timing;
    _Atomic uint32_t met; // a bit for each of `chosen`
    _Atomic uint64_t saved, unsaved;
    _Atomic uint64_t checkpoint_bytes; // up to the end of its last whole record
    _Atomic uint64_t durations_taken;

    Stopwatch stopwatch;
} Choices;
