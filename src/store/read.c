// Reading objects, through the cache where the store is a bucket.
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/case_building.h"
#include "store/encoding.h"
#include "store/layout.h"

// Downloads go among the drafts first, so that the cache never shows half a file.
static bool download(Store *store, Text *names, Error *error) {
    bool ok = !names->length ||
              (store_drafts(store, error) &&
               remote_copy(&store->remote, TRANSFER_DOWN, names, store->drafts.text, error));
    for (char *rest = names->bytes, *name; ok && (name = strsep(&rest, "\n")) && *name;) {
        Path draft = path_join(store->drafts.text, name);
        if (!access(draft.text, F_OK) &&
            names_find(&store->staged_names, name, strlen(name)) == NAME_MISSING)
            ok = file_move(draft.text, path_join(store->root, name).text, error);
    }
    text_release(names);
    return ok;
}

static void want(const Store *store, const char *name, Text *names) {
    if (store->remote.path && access(path_join(store->root, name).text, F_OK) &&
        names_find(&store->staged_names, name, strlen(name)) == NAME_MISSING)
        text_format(names, "%s\n", name);
}

bool store_fetch(Store *store, const StoreEntry *entries, uint32_t count, Error *error) {
    Text names = {0};
    for (uint32_t i = 0; i < count; i++)
        want(store, entries[i].name, &names);
    return download(store, &names, error);
}

static const char *read_object(Store *store, const char *name, const char *id, Arena *arena,
                               size_t *length, Error *error) {
    bool is_staged = names_find(&store->staged_names, name, strlen(name)) != NAME_MISSING;
    Path path = path_join(is_staged ? store->drafts.text : store->root, name);
    const char *content = object_read(path.text, id, arena, length, error);
    if (!content && store->remote.path && !is_staged &&
        (error->kind == ERROR_INVALID || error->kind == ERROR_NOT_FOUND)) {
        Text names = {0};
        text_format(&names, "%s\n", name);
        if (!download(store, &names, error))
            return NULL;
        content = object_read(path.text, id, arena, length, error);
    }
    if (!content && error->kind == ERROR_NOT_FOUND)
        error_set(error, ERROR_NOT_FOUND, "the store %s has no %s", store->remote.shown, name);
    else if (!content)
        error_prefix(error, "%s in the store %s: ", name, store->remote.shown);
    return content;
}

bool store_load(Store *store, const StoreEntry *entry, CaseSet *set, Error *error) {
    size_t length = 0;
    const char *content =
        read_object(store, entry->name, id_in_name(entry->name), &set->arena, &length, error);
    if (!content)
        return false;
    if (cases_decode(set, content, length, error))
        return true;
    error_prefix(error, "%s in the store %s: ", entry->name, store->remote.shown);
    return false;
}

static bool is_id(const char *text) {
    return object_id_starts(text) && !text[OBJECT_ID_LENGTH];
}

bool store_fetch_attachments(Store *store, const char *const *ids, uint32_t count, Error *error) {
    Text names = {0};
    for (uint32_t i = 0; i < count; i++)
        if (ids[i] && is_id(ids[i]))
            want(store, path_join(ATTACHMENTS_FOLDER, ids[i]).text, &names);
    return download(store, &names, error);
}

static bool unpack_attachment(Store *store, const char *id, const char *path, Error *error) {
    Arena arena = {0};
    size_t length = 0;
    const char *content =
        read_object(store, path_join(ATTACHMENTS_FOLDER, id).text, id, &arena, &length, error);
    bool ok = content && file_put(path, content, length, error);
    if (!ok)
        unlink(path);
    arena_release(&arena);
    return ok;
}

const char *store_attachment(Store *store, const char *id, Error *error) {
    if (!is_id(id)) {
        error_set(error, ERROR_NOT_FOUND, "'%.40s' is not the id of anything in a store", id);
        return NULL;
    }
    if (!store->unpacked.length && !folder_make_temporary(&store->unpacked, error)) {
        text_release(&store->unpacked);
        return NULL;
    }
    Path path = path_join(store->unpacked.bytes, id);
    if (access(path.text, F_OK) && !unpack_attachment(store, id, path.text, error))
        return NULL;
    const char *kept = arena_copy(&store->arena, path.text);
    if (!kept)
        error_no_memory(error);
    return kept;
}

typedef struct {
    const char *from, *to;
} Copying;

static bool copy_page(const char *name, uint64_t size, void *context, Error *error) {
    (void)size;
    const Copying *copying = context;
    return file_copy(path_join(copying->from, name).text, path_join(copying->to, name).text, error);
}

bool store_get_pages(Store *store, const char *name, const char *folder, Error *error) {
    Path pages = path_join(PAGES_FOLDER, name), from = path_join(store->root, pages.text);
    // Unless it starts like a path, rclone might take the folder for a remote.
    Path to = path_join(*folder == '/' ? "" : ".", folder + (*folder == '/'));
    if (store->remote.path)
        return remote_copy_folder(&store->remote, pages.text, to.text, error);
    return folder_walk(from.text, copy_page, &(Copying){from.text, to.text}, error);
}
