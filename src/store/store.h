// Where benchmark results are kept: a folder, or a bucket through rclone. Objects never change and
// are named by their checksum, so writers need no locks. docs/store.md describes the layout.
#pragma once

#include "profile/cases.h"

typedef struct Store Store;

// `location` is a folder, gs://BUCKET/PATH, s3://BUCKET/PATH, az://CONTAINER/PATH or an rclone
// REMOTE:PATH. One that does not exist reads as empty, and the first flush makes it.
Store *store_open(const char *location, Error *error);

// Drops whatever was not flushed.
void store_close(Store *store);

typedef enum { SHELF_COMMITS, SHELF_RELEASES, SHELF_PULLS, SHELF_COUNT } Shelf;

extern const char *const shelf_names[SHELF_COUNT];

// Whose results. Only SHELF_COMMITS and SHELF_RELEASES are the project's history.
typedef struct {
    Shelf shelf;
    const char *label; // the tag, or the pull request's number or branch; NULL for SHELF_COMMITS
} StorePlace;

typedef struct {
    char text[33];
} ObjectId;

// ---- Writing: nothing is promised until store_flush has succeeded ----

// The set must have FACT_COMMIT. Equal results are stored once.
bool store_put_results(Store *store, StorePlace place, const CaseSet *set, Error *error);

// A profile, or any other file, for a Case's `profile`.
bool store_put_attachment(Store *store, const char *path, ObjectId *id, Error *error);

// A rendered file, or all files under a folder, as pages/NAME. Unlike objects, a page replaces an
// earlier one. `name` is a relative path, or "" for a folder at the top.
bool store_put_pages(Store *store, const char *name, const char *path, Error *error);

// Appends "pulls/12/COMMIT" or the like: a name for pages that is safe whatever the label holds.
void store_page_folder(StorePlace place, const char *commit, Text *name);

// Appends where a page is, for people: a path, or gs://BUCKET/PATH/pages/NAME.
void store_page_location(const Store *store, const char *name, Text *location);

// Sends all in one batch: attachments before the results that name them. `added`, which may be
// NULL, gets the number of results that the store did not have.
bool store_flush(Store *store, uint32_t *added, Error *error);

// ---- Reading ----

// One stored set of cases. A commit has one for each setting, shard and rerun.
typedef struct {
    StorePlace place;
    const char *commit;
    const char *name; // of the object, within the store
    uint64_t size;
} StoreEntry;

typedef struct {
    StoreEntry *items; // by shelf, label and commit; they last as long as the store is open
    uint32_t count;
} StoreListing;

// All results, in one request. It is repeated only after a flush or store_refresh.
bool store_list(Store *store, StoreListing *listing, Error *error);
void store_refresh(Store *store);

// Brings what the local cache lacks, in one batch. Without it, each load fetches its own object.
bool store_fetch(Store *store, const StoreEntry *entries, uint32_t count, Error *error);

// Into an empty set, which must be released whether or not this succeeds. An object that is torn or
// damaged gives ERROR_INVALID, and one of a later format ERROR_UNSUPPORTED.
bool store_load(Store *store, const StoreEntry *entry, CaseSet *set, Error *error);

typedef struct {
    Arena arena;
    bool keeps_versions; // set by the caller: a rerun of another version goes to another set
    LIST(CaseSet) sets;
    LIST(const char *) damaged; // a message for each object that was left out; tell the user
} StoredRuns;

// Appends a set for each commit and setting, in the order of `commits`, with its shards and reruns
// merged. With no commits it takes all of the place. SHELF_COMMITS finds releases' results too.
// `runs` starts empty, and must be released whether or not this succeeds.
bool store_read(Store *store, StorePlace place, const char *const *commits, uint32_t commit_count,
                StoredRuns *runs, Error *error);
void stored_runs_release(StoredRuns *runs);

// In one batch, like store_fetch.
bool store_fetch_attachments(Store *store, const char *const *ids, uint32_t count, Error *error);

// The path of a checked copy, which lasts as long as the store is open. ERROR_NOT_FOUND if absent.
const char *store_attachment(Store *store, const char *id, Error *error);

// Copies all under pages/NAME into a folder, in one batch. There may be nothing.
bool store_get_pages(Store *store, const char *name, const char *folder, Error *error);
