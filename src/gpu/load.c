// Finds a description and those that it extends, and merges them. The nearest to give a key wins.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "gpu/builtin.h"
#include "gpu/description.h"
#include "gpu/layer.h"

enum { MAX_FILE_BYTES = 1 << 20, MAX_CHAINED_FILES = 16 };

typedef struct {
    Gpu gpu;
    bool has[GPU_KEY_COUNT];
    unsigned layers, file_count;
    struct stat files[MAX_CHAINED_FILES];
    GpuLayer last;
    char origin[PATH_MAX]; // of the last layer
    bool origin_is_file;
} Chain;

static bool unknown_gpu(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    Text names = {0};
    for (const BuiltinGpu *builtin = builtin_gpus; builtin->name; builtin++) {
        suggestion_offer(&suggestion, builtin->name);
        text_format(&names, "%s%s", names.length ? ", " : "", builtin->name);
    }
    error_set(error, ERROR_NOT_FOUND, "unknown GPU '%s': it is neither a file nor one of %s", name,
              text_string(&names));
    text_release(&names);
    return suggestion_add_to(&suggestion, error);
}

static bool read_text(FILE *file, const char *path, Text *text, Error *error) {
    char chunk[4096];
    for (size_t length; text->length <= MAX_FILE_BYTES && !text->failed &&
                        (length = fread(chunk, 1, sizeof chunk, file));)
        text_append(text, chunk, length);
    if (ferror(file))
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    if (text->failed)
        return error_no_memory(error);
    if (text->length > MAX_FILE_BYTES || strlen(text_string(text)) != text->length)
        return error_set(error, ERROR_INVALID,
                         "%s is not a GPU description, which is UTF-8 text of at most 1 MiB; "
                         "if it was saved as UTF-16, save it as UTF-8",
                         path);
    return true;
}

// A variant that gives no name takes its file's, so that no report passes it off as its base.
static void name_after_origin(Chain *chain) {
    const char *slash = strrchr(chain->origin, '/'), *start = slash ? slash + 1 : chain->origin;
    const char *dot = strrchr(start, '.');
    char name[sizeof chain->gpu.name];
    snprintf(name, sizeof name, "%.*s", dot ? (int)(dot - start) : (int)sizeof name, start);
    const GpuKey *key = &gpu_keys[GPU_KEY_INDEX_name];
    Error ignored;
    if (builtin_gpu_find(name) || !gpu_key_store(&chain->gpu, key, name, &ignored))
        gpu_key_store(&chain->gpu, key, "custom", &ignored);
    chain->has[GPU_KEY_INDEX_name] = true;
}

static bool add_text(Chain *chain, const char *text, const char *origin, Error *error) {
    if (!gpu_layer_parse(&chain->last, text, origin, error))
        return false;
    snprintf(chain->origin, sizeof chain->origin, "%s", origin);
    chain->origin_is_file = false;
    for (int i = 0; i < GPU_KEY_COUNT; i++) {
        if (chain->has[i] || !chain->last.line_of[i])
            continue;
        size_t offset = gpu_keys[i].offset;
        memcpy((char *)&chain->gpu + offset, (char *)&chain->last.gpu + offset, gpu_keys[i].size);
        chain->has[i] = true;
    }
    if (!chain->layers++ && chain->last.base_line && !chain->has[GPU_KEY_INDEX_name])
        name_after_origin(chain);
    return true;
}

static bool enter_file(Chain *chain, FILE *file, const char *path, Error *error) {
    if (chain->file_count == MAX_CHAINED_FILES)
        return error_set(error, ERROR_INVALID, "at most %d files may extend one another",
                         MAX_CHAINED_FILES);
    struct stat *own = &chain->files[chain->file_count++];
    if (fstat(fileno(file), own))
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    for (const struct stat *earlier = chain->files; earlier < own; earlier++)
        if (earlier->st_dev == own->st_dev && earlier->st_ino == own->st_ino)
            return error_set(error, ERROR_INVALID,
                             "%s would extend itself; end the chain at a built-in GPU or a "
                             "whole description",
                             path);
    return true;
}

// `typed` is the path as the user wrote it.
static bool add_file(Chain *chain, const char *path, const char *typed, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT && !strchr(typed, '/') && (path == typed || !strchr(typed, '.')))
        return unknown_gpu(typed, error);
    if (!file)
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    Text text = {0};
    bool ok = enter_file(chain, file, path, error) && read_text(file, path, &text, error) &&
              add_text(chain, text_string(&text), path, error);
    chain->origin_is_file = true;
    text_release(&text);
    fclose(file);
    return ok;
}

// A path starts from the folder of the file that gives it. Text that came from no file, such as a
// checkpoint's, opens none.
static bool add_base(Chain *chain, Error *error) {
    char base[sizeof chain->last.base], path[PATH_MAX + sizeof base];
    memcpy(base, chain->last.base, sizeof base);
    const BuiltinGpu *builtin = builtin_base_find(base);
    if (builtin)
        return add_text(chain, builtin->text, builtin->name, error);
    if (!chain->origin_is_file)
        return error_set(error, ERROR_INVALID, "'%s' is no built-in GPU", base);
    const char *slash = *base == '/' ? NULL : strrchr(chain->origin, '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - chain->origin) : 0,
             chain->origin, base);
    return add_file(chain, path, base, error);
}

static bool fill_defaults(Chain *chain, Error *error) {
    enum { MOST_NAMED = 4 };
    Text names = {0};
    int missing = 0;
    for (int i = 0; i < GPU_KEY_COUNT; i++) {
        const GpuKey *key = &gpu_keys[i];
        if (chain->has[i] ||
            (key->fallback && gpu_key_store(&chain->gpu, key, key->fallback, error)))
            continue;
        if (missing++ < MOST_NAMED)
            text_format(&names, "%s%s", names.length ? ", " : "", key->name);
    }
    if (missing > MOST_NAMED)
        text_format(&names, " and %d more keys", missing - MOST_NAMED);
    if (missing)
        error_set(error, ERROR_INVALID,
                  "no value for %s; give them, or take a card's with a line like `extends = a100`",
                  text_string(&names));
    text_release(&names);
    return !missing;
}

static bool finish(Chain *chain, const char *origin, Gpu *gpu, Error *error) {
    while (chain->last.base_line) {
        char parent[sizeof chain->origin];
        memcpy(parent, chain->origin, sizeof parent);
        int line = chain->last.base_line;
        if (!add_base(chain, error)) {
            error_prefix(error, "%s:%d: extends: ", parent, line);
            return false;
        }
    }
    if (!fill_defaults(chain, error) || !gpu_check(&chain->gpu, error)) {
        error_prefix(error, "%s: ", origin);
        return false;
    }
    *gpu = chain->gpu;
    return true;
}

bool gpu_parse(Gpu *gpu, const char *text, const char *origin, Error *error) {
    Chain chain = {0};
    return add_text(&chain, text, origin, error) && finish(&chain, origin, gpu, error);
}

bool gpu_load(Gpu *gpu, const char *name_or_path, Error *error) {
    const BuiltinGpu *builtin = builtin_gpu_find(name_or_path);
    if (builtin)
        return gpu_parse(gpu, builtin->text, builtin->name, error);
    Chain chain = {0};
    return add_file(&chain, name_or_path, name_or_path, error) &&
           finish(&chain, name_or_path, gpu, error);
}
