// Writing: files are staged among the store's drafts, and a flush renames or uploads them.
#include <stdlib.h>
#include <sys/stat.h>

#include "store/encoding.h"
#include "store/layout.h"

// A name's part must fit a file system's 255 bytes, with an id and a transfer's suffix after it.
enum { LONGEST_PART = 180 };

// With more files than this, one wait for the whole file system is faster than one for each.
enum { MOST_SYNCED_SINGLY = 32 };

// Gives where to write the file.
static bool draft_path(Store *store, const Text *name, Path *path, Error *error) {
    if (name->failed)
        return error_no_memory(error);
    if (!store_drafts(store, error))
        return false;
    *path = path_join(store->drafts.text, name->bytes);
    return true;
}

static bool stage_file(Store *store, Stage stage, const Text *name, Error *error) {
    if (names_find(&store->staged_names, name->bytes, name->length) != NAME_MISSING)
        return true;
    const char *kept = arena_string(&store->arena, name->bytes, name->length);
    text_format(&store->staged[stage], "%s\n", name->bytes);
    return (kept && names_put(&store->staged_names, &store->arena, kept, name->length, 0) &&
            !store->staged[stage].failed) ||
           error_no_memory(error);
}

static bool stage_object(Store *store, Stage stage, const Text *name, const Text *content,
                         Error *error) {
    Path path;
    return draft_path(store, name, &path, error) &&
           object_write(path.text, text_string(content), content->length, error) &&
           stage_file(store, stage, name, error);
}

static bool check_part(const char *what, const char *text, Error *error) {
    if (!text || !*text)
        return error_set(error, ERROR_INVALID, "results cannot be stored without a %s", what);
    Text escaped = {0};
    append_name_part(&escaped, text);
    bool fits = escaped.length <= LONGEST_PART;
    text_release(&escaped);
    return fits || error_set(error, ERROR_INVALID, "the %s '%.60s...' is too long for the store",
                             what, text);
}

bool store_put_results(Store *store, StorePlace place, const CaseSet *set, Error *error) {
    const char *commit = run_fact(&set->info, FACT_COMMIT);
    const char *label = place.shelf == SHELF_PULLS ? "pull request's name" : "release's name";
    Text content = {0}, name = {0};
    bool ok = check_part("commit", commit, error) &&
              (place.shelf == SHELF_COMMITS || check_part(label, place.label, error)) &&
              cases_encode(set, &content, error);
    if (ok) {
        text_format(&name, RESULTS_FOLDER "/");
        append_place(&name, place, commit);
        text_format(&name, "-%s" RESULTS_ENDING, object_id(content.bytes, content.length).text);
        ok = stage_object(store, STAGE_RESULTS, &name, &content, error);
    }
    text_release(&content);
    text_release(&name);
    return ok;
}

bool store_put_attachment(Store *store, const char *path, ObjectId *id, Error *error) {
    Text content = {0}, name = {0};
    bool ok = file_read_whole(path, &content, error);
    if (ok) {
        *id = object_id(text_string(&content), content.length);
        text_format(&name, ATTACHMENTS_FOLDER "/%s", id->text);
        ok = stage_object(store, STAGE_ATTACHMENTS, &name, &content, error);
    }
    text_release(&content);
    text_release(&name);
    return ok;
}

static bool stays_inside(const char *name) {
    for (const char *part = name;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") == length)
            return false;
        part += length;
        if (!*part)
            return !strpbrk(name, "\r\n");
    }
}

static bool stage_page(Store *store, const char *page, const char *path, Error *error) {
    if (!stays_inside(page))
        return error_set(error, ERROR_INVALID, "'%s' cannot name a page in the store", page);
    const char *ending = strrchr(page, '.');
    Stage stage = ending && !strcmp(ending, ".html") ? STAGE_HTML : STAGE_ASSETS;
    Text name = {0};
    Path draft;
    text_format(&name, PAGES_FOLDER "/%s", page);
    bool ok = draft_path(store, &name, &draft, error) && file_copy(path, draft.text, error) &&
              stage_file(store, stage, &name, error);
    text_release(&name);
    return ok;
}

typedef struct {
    Store *store;
    const char *name, *path;
} PageFolder;

static bool stage_page_of_folder(const char *name, uint64_t size, void *context, Error *error) {
    (void)size;
    const PageFolder *folder = context;
    Path page = path_join(folder->name, name);
    return stage_page(folder->store, *folder->name ? page.text : name,
                      path_join(folder->path, name).text, error);
}

bool store_put_pages(Store *store, const char *name, const char *path, Error *error) {
    struct stat status;
    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        return folder_walk(path, stage_page_of_folder, &(PageFolder){store, name, path}, error);
    return stage_page(store, name, path, error);
}

static bool stage_mark(Store *store, Error *error) {
    static const char words[] = "This folder holds Warpgauge's benchmark results.\n";
    Text name = {0};
    Path path;
    text_format(&name, RESULTS_FOLDER "/" FORMAT_MARK "%d", STORE_FORMAT_VERSION);
    bool ok = draft_path(store, &name, &path, error) &&
              file_put(path.text, words, strlen(words), error) &&
              stage_file(store, STAGE_RESULTS, &name, error);
    text_release(&name);
    return ok;
}

// Copies the line at `*at`, and moves on. False at the end.
static bool next_name(const char **at, Path *name) {
    size_t length = strcspn(*at, "\n");
    if (!length)
        return false;
    *(char *)mempcpy(name->text, *at, MIN(length, sizeof name->text - 1)) = '\0';
    *at += length + 1;
    return true;
}

// The file, and each folder above it up to the root, since any of them may be new.
static bool sync_with_folders(const Store *store, const char *name, Error *error) {
    Path path = path_join(store->root, name);
    bool ok = true;
    for (char *slash; ok && (slash = strrchr(path.text + strlen(store->root), '/'));) {
        *slash = '\0';
        ok = file_sync(path.text, false, error);
    }
    return ok;
}

// Content reaches the disk before its name does. A torn object of the same name is replaced.
static bool commit_to_folder(Store *store, Stage stage, Error *error) {
    bool singly = store->staged_names.count <= MOST_SYNCED_SINGLY;
    bool ok = singly || file_sync(store->root, true, error);
    Path name;
    for (const char *at = text_string(&store->staged[stage]); ok && next_name(&at, &name);) {
        Path draft = path_join(store->drafts.text, name.text);
        ok = (!singly || file_sync(draft.text, false, error)) &&
             file_move(draft.text, path_join(store->root, name.text).text, error) &&
             (!singly || sync_with_folders(store, name.text, error));
    }
    return ok && (singly || file_sync(store->root, true, error));
}

static bool commit_to_bucket(Store *store, Stage stage, Error *error) {
    if (!remote_copy(&store->remote, TRANSFER_UP, &store->staged[stage], store->drafts.text, error))
        return false;
    Path name;
    Error ignored; // what does not reach the cache is fetched when it is wanted
    for (const char *at = text_string(&store->staged[stage]);
         stage <= STAGE_RESULTS && next_name(&at, &name);)
        file_move(path_join(store->drafts.text, name.text).text,
                  path_join(store->root, name.text).text, &ignored);
    return true;
}

static uint32_t count_new_results(const Store *store) {
    uint32_t count = 0;
    Path name;
    for (const char *at = text_string(&store->staged[STAGE_RESULTS]); next_name(&at, &name);)
        count += strstr(name.text, RESULTS_ENDING) &&
                 names_find(&store->listed_names, name.text, strlen(name.text)) == NAME_MISSING;
    return count;
}

bool store_flush(Store *store, uint32_t *added, Error *error) {
    StoreListing listing;
    if (added)
        *added = 0;
    if (!store->staged_names.count)
        return true;
    // The listing refuses a store of a later format.
    if ((added || !store->has_mark) && !store_list(store, &listing, error))
        return false;
    if (added)
        *added = count_new_results(store);
    if (!store->has_mark && !stage_mark(store, error))
        return false;
    store_refresh(store);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (store->staged[stage].length &&
            !(store->remote.path ? commit_to_bucket : commit_to_folder)(store, stage, error))
            return false;
        text_clear(&store->staged[stage]);
    }
    store->staged_names = (NameTable){0};
    store->has_mark = true;
    return true;
}
