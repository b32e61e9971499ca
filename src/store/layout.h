// What the files of this layer share: a store's state, and the names of its objects.
#pragma once

#include <string.h>

#include "store/object.h"
#include "store/rclone.h"

#define RESULTS_FOLDER "results"
#define ATTACHMENTS_FOLDER "attachments"
#define PAGES_FOLDER "pages"
#define RESULTS_ENDING ".wgr"
#define FORMAT_MARK "format-" // and the version: a file among the results

// In the order in which they are sent, so that nothing appears before what it refers to.
typedef enum { STAGE_ATTACHMENTS, STAGE_RESULTS, STAGE_ASSETS, STAGE_HTML, STAGE_COUNT } Stage;

struct Store {
    Arena arena; // without an escape
    Remote remote;
    const char *root; // where objects are read: the store itself, or a bucket's cache
    Path drafts;      // under the root, for this Store alone; empty until it is needed
    Text unpacked;    // the same for attachments, among the temporary files

    Text staged[STAGE_COUNT]; // names, one to a line, of files in `drafts`
    NameTable staged_names;

    bool is_listed, has_mark;
    StoreListing listing;
    NameTable listed_names;
};

// NULL on failure.
const char *store_drafts(Store *store, Error *error);

// Appends the text as part of a name: all but letters, digits, '_', '-' and inner dots become ~XX.
void append_name_part(Text *name, const char *text);

// Appends "pulls/12/COMMIT" or "commits/COMMIT".
void append_place(Text *name, StorePlace place, const char *commit);

// The id in the name of a results object.
static inline const char *id_in_name(const char *name) {
    return strrchr(name, '-') + 1;
}
