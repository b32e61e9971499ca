// Other projects' benchmark harnesses: how to ask each for its cases, how to run one case alone,
// and how it ended. Nothing here starts a process. docs/suites.md describes them for users.
#pragma once

#include <json-c/json_object.h>

#include "base/guarded.h"
#include "metrics/stopwatch.h"
#include "profile/case_building.h"
#include "suite/strings.h"

typedef struct {
    Case result; // its name; where the status is not CASE_OK, it is not run
    Strings argv;
    const char *variable; // to be set to 1 for it, or NULL
    double iterations;    // that its name promises, where names do
} HarnessCase;

typedef struct {
    CaseStatus status;
    const char *reason;
    bool is_no_case;    // the list was wrong to name it
    double iterations;  // of what was measured; 1 unless it is changed
    uint64_t own_bytes; // of device memory that the harness itself held meanwhile
} HarnessOutcome;

// The caller sets all but the arena and what follows it.
typedef struct {
    char **command;        // the user's
    const char *libraries; // our lib/warpgauge, with a final slash
    const char *answer;    // a file for the harness to write, which the caller removes each time
    const char *log;       // the file that the last process's output went to
    uint64_t l2_bytes;

    Arena arena; // with an escape, which is how the functions below fail
    LIST(HarnessCase) cases;
    json_object *json; // the last that was read
} Harnessed;

typedef struct {
    const char *name, *label;
    StopwatchKind stopwatch;
    const char *audit_library; // in lib/warpgauge, or NULL
    const char *unseen;        // why a case that ended well may never have started the stopwatch
    Strings (*ask_for_cases)(Harnessed *suite);
    void (*read_cases)(Harnessed *suite);
    // Called however the process ended. It leaves the outcome alone where the harness says nothing.
    void (*read_outcome)(Harnessed *suite, const HarnessCase *ran, HarnessOutcome *outcome);
} Harness;

extern const Harness nvbench_harness, gbench_harness, asv_harness, npbench_harness;

void harnessed_release(Harnessed *suite);

// ---- For the harnesses ----

// The first `count` of them, or all if there are fewer.
Strings strings_from(Arena *arena, char *const *words, size_t count);

// "" where the file is missing.
const char *harnessed_read(Harnessed *suite, const char *path);

// The first object that starts a line of the file and has this member; else NULL. It lasts until
// the next call.
json_object *harnessed_read_member(Harnessed *suite, const char *path, const char *member);

// These accept NULL and values of other types, and then give NULL or nothing.
const char *json_member_text(Arena *arena, const json_object *object, const char *member);
size_t json_list_length(const json_object *list);
