// What `bench` and `bisect` work with: the suite, its repository, its store, and the commits at
// hand.
#pragma once

#include "base/git.h"
#include "base/worktree.h"
#include "store/store.h"
#include "suite/executor.h"
#include "suite/points.h"

enum { MOST_REPEATED = 64 };

typedef struct {
    const char *items[MOST_REPEATED + 1]; // ended by NULL
    unsigned count;
} Repeated;

// The command line. What it leaves out is zero, and comes from the suite file.
typedef struct {
    const char *suite, *store, *machine;
    Repeated gpus, changes, filters;
    bool has_threshold;
    double threshold;
    Executor *executor;
    unsigned jobs;
    unsigned shard, shard_count; // counted from 0
    bool again, retry_failed, read_only, in_place, verbose;
    void (*say)(const char *format, ...) PRINTF_LIKE(1, 2); // progress and warnings
} Request;

// What the stores hold of one point at one commit.
typedef struct {
    CaseSet set;
    Store *store;      // NULL while there is nothing that today's suite would have measured
    int64_t newest;    // the latest date of any result, fit or not
    const char *stale; // why what there is will not do, or NULL
    bool is_wanted;
    bool is_fresh;   // this command measured it
    bool is_at_home; // it is stored in its revision's place
} Result;

typedef struct Revision {
    GitCommit commit;
    const char *release; // its tag, or NULL
    StorePlace place;
    bool is_kept;     // its results go to the suite's store, and not to the session's own
    bool has_changes; // it is the working tree, which differs from the commit
    bool was_read;    // from the stores
    const char *like; // a commit whose timings may be reused, or NULL
    Result *results;  // one for each point
} Revision;

typedef LIST(Revision *) Revisions;

typedef struct {
    Request request;
    Suite suite;
    Arena *arena;                 // the suite's
    const char *root, *subfolder; // of the working tree, and from there to the suite: "" or "a/b/"
    const char *self;             // this program
    const char *machine;
    const char *folder;     // for this run, and seen by all its jobs
    Worktree lease;         // on that folder; a job has none
    Store *store;           // NULL if it is read-only and cannot be read
    Store *own_store;       // in that folder, for what is not kept
    Points points;          // those that pass the filters
    NameTable point_places; // by id
    bool is_partial;        // filtered or sharded
    Strings warnings;       // that were given
    GitTags releases;
    Revisions revisions;    // all that were made
    LIST(CaseSet) replaced; // by later results, while reviews may still point into them
    unsigned rounds;
} Session;

// What that folder holds.
#define OVERLAY_OF_BENCHMARKS "benchmarks"
#define OVERLAY_OF_CHANGES "changes"

// A job passes its parent's folder. When memory runs out, any function of a session leaves through
// the escape. Close the session whether or not this succeeds.
bool session_open(Session *session, const Request *request, const char *job_folder, Escape *escape,
                  Error *error);
void session_close(Session *session);

// A path in the session's folder.
const char *session_path(Session *session, const char *name);

// Makes .warpgauge beside the suite file, hidden from git.
bool session_make_own_folder(Session *session, Error *error);

// Where a revision's results go. NULL on failure.
Store *session_store_for(Session *session, const Revision *revision, Error *error);

bool session_shows_case(Session *session, const Point *point, const Case *of);
