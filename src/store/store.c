// Opening a store, and listing its results.
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/case_building.h"
#include "store/layout.h"

// What a killed writer left is removed once it is this old.
enum { DRAFT_LIFETIME_S = 7 * 24 * 3600 };

const char *const shelf_names[] = {"commits", "releases", "pulls"};

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder == '/' ? folder : "/tmp";
}

static const char *cache_of(Store *store) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    ObjectId id = object_id(store->remote.path, strlen(store->remote.path));
    if (cache && *cache == '/')
        return arena_format(&store->arena, "%s/warpgauge/stores/%s", cache, id.text);
    if (home && *home == '/' && !access(home, W_OK))
        return arena_format(&store->arena, "%s/.cache/warpgauge/stores/%s", home, id.text);
    return arena_format(&store->arena, "%s/warpgauge-%u/%s", temporary_folder(), getuid(), id.text);
}

typedef struct {
    Store *store;
    const char *location;
} Opening;

static void locate(void *context) {
    const Opening *opening = context;
    Store *store = opening->store;
    Arena *arena = &store->arena;
    const char *given = opening->location + (strncmp(opening->location, "file:///", 8) ? 0 : 7);
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/' && !strchr(":/", given[length - 2]))
        length--;
    if (!length)
        escape_with(arena->escape, ERROR_INVALID, "the store's name is empty");
    const char *location = arena_string(arena, given, length);
    store->remote = remote_parse(location, arena);
    struct stat status;
    Path here;
    if (store->remote.path)
        store->root = cache_of(store);
    else if (!stat(location, &status) && !S_ISDIR(status.st_mode))
        escape_with(arena->escape, ERROR_INVALID, "the store %s is a file, and must be a folder",
                    location);
    else if (*location != '/' && getcwd(here.text, sizeof here.text))
        store->root = arena_format(arena, "%s/%s", here.text, location);
    else
        store->root = location;
}

Store *store_open(const char *location, Error *error) {
    Store *store = calloc(1, sizeof *store);
    if (!store)
        error_no_memory(error);
    if (store && run_guarded(&store->arena, locate, &(Opening){store, location}, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    if (*store->drafts.text)
        folder_remove(store->drafts.text);
    if (store->unpacked.length)
        folder_remove(store->unpacked.bytes);
    text_release(&store->unpacked);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        text_release(&store->staged[stage]);
    arena_release(&store->arena);
    free(store);
}

static void remove_stale_drafts(const char *folder) {
    DIR *list = opendir(folder);
    if (!list)
        return;
    for (const struct dirent *entry; (entry = readdir(list));) {
        Path path = path_join(folder, entry->d_name);
        struct stat status;
        if (!strncmp(entry->d_name, "warpgauge.", strlen("warpgauge.")) &&
            !lstat(path.text, &status) && status.st_mtime < time(NULL) - DRAFT_LIFETIME_S)
            folder_remove(path.text);
    }
    closedir(list);
}

const char *store_drafts(Store *store, Error *error) {
    if (*store->drafts.text)
        return store->drafts.text;
    Path folder = path_join(store->root, ".drafts");
    remove_stale_drafts(folder.text);
    return folder_make_unique(folder.text, &store->drafts, error) ? store->drafts.text : NULL;
}

void append_name_part(Text *name, const char *text) {
    for (const char *at = text; *at; at++)
        if (isalnum((uint8_t)*at) || *at == '_' || (at > text && (*at == '-' || *at == '.')))
            text_append(name, at, 1);
        else
            text_format(name, "~%02X", (uint8_t)*at);
}

static const char *unescaped(Arena *arena, const char *text, size_t length) {
    char *plain = arena_string(arena, text, length), *to = plain;
    for (const char *at = plain; *at; at++)
        if (*at == '~' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            *to++ = (char)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *to++ = *at;
        }
    *to = '\0';
    return plain;
}

void append_place(Text *name, StorePlace place, const char *commit) {
    text_format(name, "%s/", shelf_names[place.shelf]);
    if (place.shelf != SHELF_COMMITS) {
        append_name_part(name, place.label ? place.label : "");
        text_format(name, "/");
    }
    append_name_part(name, commit);
}

void store_page_folder(StorePlace place, const char *commit, Text *name) {
    append_place(name, place, commit);
}

void store_page_location(const Store *store, const char *name, Text *location) {
    const char *shown = store->remote.shown;
    text_format(location, "%s%s" PAGES_FOLDER "/%s", shown,
                shown[strlen(shown) - 1] == ':' ? "" : "/", name);
}

typedef struct {
    Store *store;
    LIST(StoreEntry) entries;
    const char *name; // within the results
    uint64_t size;
} Listing;

static void check_mark(Store *store, const char *version) {
    unsigned long format = strtoul(version, NULL, 10);
    if (format > STORE_FORMAT_VERSION)
        escape_with(store->arena.escape, ERROR_UNSUPPORTED,
                    "the store %s has format %lu, and this Warpgauge reads up to %d; upgrade "
                    "Warpgauge to use it",
                    store->remote.shown, format, STORE_FORMAT_VERSION);
    store->has_mark = true;
}

// SHELF/[LABEL/]COMMIT-ID.wgr. Other files, such as a transfer's partial ones, are passed over.
static void add_entry(void *context) {
    Listing *listing = context;
    Arena *arena = &listing->store->arena;
    const char *name = listing->name, *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (!strncmp(name, FORMAT_MARK, strlen(FORMAT_MARK)))
        check_mark(listing->store, name + strlen(FORMAT_MARK));
    const char *dash = last ? strrchr(last, '-') : NULL;
    if (!dash || !object_id_starts(dash + 1) || strcmp(dash + 1 + OBJECT_ID_LENGTH, RESULTS_ENDING))
        return;
    for (Shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        if (first != name + strlen(shelf_names[shelf]) ||
            strncmp(name, shelf_names[shelf], (size_t)(first - name)) ||
            (first == last) != (shelf == SHELF_COMMITS))
            continue;
        StoreEntry entry = {.place.shelf = shelf,
                            .commit = unescaped(arena, last + 1, (size_t)(dash - last - 1)),
                            .name = arena_format(arena, RESULTS_FOLDER "/%s", name),
                            .size = listing->size};
        if (first < last)
            entry.place.label = unescaped(arena, first + 1, (size_t)(last - first - 1));
        names_put(&listing->store->listed_names, arena, entry.name, strlen(entry.name), 0);
        *LIST_PUSH(arena, listing->entries) = entry;
    }
}

static bool visit_name(const char *name, uint64_t size, void *context, Error *error) {
    Listing *listing = context;
    listing->name = name;
    listing->size = size;
    return run_guarded(&listing->store->arena, add_entry, listing, error);
}

static int by_place(const void *a, const void *b) {
    const StoreEntry *left = a, *right = b;
    int order = (int)left->place.shelf - (int)right->place.shelf;
    if (!order && left->place.label)
        order = strcmp(left->place.label, right->place.label);
    if (!order)
        order = strcmp(left->commit, right->commit);
    return order ? order : strcmp(left->name, right->name);
}

static bool list_results(Store *store, Error *error) {
    Listing listing = {.store = store};
    store->listed_names = (NameTable){0};
    bool ok =
        store->remote.path
            ? remote_walk(&store->remote, RESULTS_FOLDER, visit_name, &listing, error)
            : folder_walk(path_join(store->root, RESULTS_FOLDER).text, visit_name, &listing, error);
    if (listing.entries.count)
        qsort(listing.entries.items, listing.entries.count, sizeof(StoreEntry), by_place);
    store->listing = (StoreListing){listing.entries.items, listing.entries.count};
    return ok;
}

bool store_list(Store *store, StoreListing *listing, Error *error) {
    store->is_listed = store->is_listed || list_results(store, error);
    *listing = store->is_listed ? store->listing : (StoreListing){0};
    return store->is_listed;
}

void store_refresh(Store *store) {
    store->is_listed = false;
}
