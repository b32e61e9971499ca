#include "suite/suite.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/folders.h"
#include "gpu/keys.h"
#include "suite/keys.h"

#define DEFAULT_THRESHOLD 0.01

void axes_put(Arena *arena, Axes *axes, Axis axis) {
    for (uint32_t i = 0; i < axes->count; i++)
        if (!strcmp(axes->items[i].name, axis.name)) {
            axes->items[i] = axis;
            return;
        }
    *LIST_PUSH(arena, *axes) = axis;
}

bool axis_check_gpu_key(Axis *axis, Error *error) {
    const GpuKey *key = gpu_key_find(axis->name, error);
    if (!key)
        return false;
    axis->name = key->name;
    Gpu gpu = {0};
    for (uint32_t i = 0; i < axis->values.count; i++)
        if (!gpu_key_store(&gpu, key, axis->values.items[i], error))
            return false;
    return true;
}

const char *after_benchmark_name(const char *whole, const char *name) {
    size_t length = strlen(name);
    return !strncmp(whole, name, length) && (!whole[length] || whole[length] == '/')
               ? whole + length
               : NULL;
}

double benchmark_threshold(const Benchmark *benchmark, const char *value) {
    double general = DEFAULT_THRESHOLD, of_time = -1, particular = -1;
    bool is_kernel = value && after_prefix(value, VALUE_OF_KERNEL);
    for (uint32_t i = 0; i < benchmark->thresholds.count; i++) {
        const Threshold *threshold = &benchmark->thresholds.items[i];
        if (!threshold->value)
            general = threshold->fraction;
        else if (same_text(threshold->value, is_kernel ? "kernels" : value))
            particular = threshold->fraction;
        else if (is_kernel && same_text(threshold->value, VALUE_TIME))
            of_time = threshold->fraction;
    }
    return particular >= 0 ? particular : of_time >= 0 ? of_time : general;
}

const char *benchmark_option(const Benchmark *benchmark, const char *name) {
    const char *value = NULL, *const *options = benchmark->options.items;
    for (uint32_t i = 0; i < benchmark->options.count; i++) {
        const char *rest = after_prefix(options[i], name);
        if (rest && *rest == '=')
            value = rest + 1;
        else if (rest && !*rest)
            value = options[i + 1] && *options[i + 1] != '-' ? options[i + 1] : "";
    }
    return value;
}

// As rclone reads it: a colon before any slash names a remote.
const char *store_resolved(Arena *arena, const char *store, const char *folder) {
    const char *home = getenv("HOME");
    if (after_prefix(store, "~/") && home)
        return arena_format(arena, "%s%s", home, store + 1);
    if (*store == '/' || store[strcspn(store, ":/")] == ':')
        return store;
    return arena_format(arena, "%s/%s", folder, store + (after_prefix(store, "./") ? 2 : 0));
}

static void parse(Suite *suite, const char *text, const char *path) {
    Arena *arena = &suite->arena;
    suite->text = arena_format(arena, "%s", text);
    suite->path = arena_format(arena, "%s", path);
    suite->folder = arena_string(arena, path, MAX((size_t)(strrchr(path, '/') - path), 1));
    suite->name = strrchr(suite->folder, '/') + 1;
    Sections sections = sections_parse(arena, text, path);
    suite_take_sections(suite, &sections);
    suite->store = store_resolved(arena, suite->store, suite->folder);
}

bool suite_parse(Suite *suite, const char *text, const char *absolute_path, Error *error) {
    Escape escape = {.error = error};
    *suite = (Suite){.arena.escape = &escape,
                     .store = SUITE_OWN_FOLDER "/store",
                     .releases = "v*",
                     .python = "python3",
                     .build_timeout_s = 6 * 3600};
    if (setjmp(escape.target)) {
        suite->arena.escape = NULL;
        return false;
    }
    parse(suite, text, absolute_path);
    suite->arena.escape = NULL;
    return true;
}

// The search ends at the top of the repository.
static bool find_upwards(char path[PATH_MAX], Error *error) {
    if (!getcwd(path, PATH_MAX - sizeof "/" SUITE_FILE))
        return error_set(error, ERROR_SYSTEM, "cannot find the current folder: %s",
                         strerror(errno));
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        memcpy(end, "/.git", sizeof "/.git");
        bool is_top = !access(path, F_OK);
        memcpy(end, "/" SUITE_FILE, sizeof "/" SUITE_FILE);
        if (!access(path, F_OK))
            return true;
        if (is_top)
            break;
        *end = '\0';
    }
    return error_set(error, ERROR_NOT_FOUND,
                     "there is no " SUITE_FILE " here or above; `warpgauge bench init` writes one");
}

bool suite_load(Suite *suite, const char *path, Error *error) {
    *suite = (Suite){0};
    char absolute[PATH_MAX];
    if (!path && !find_upwards(absolute, error))
        return false;
    if (path && !realpath(path, absolute))
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    Text text = {0};
    bool ok =
        file_read_whole(absolute, &text, error) &&
        (strlen(text_string(&text)) == text.length ||
         error_set(error, ERROR_INVALID, "%s is not plain text; save it as UTF-8", absolute)) &&
        suite_parse(suite, text_string(&text), absolute, error);
    text_release(&text);
    return ok;
}

void suite_release(Suite *suite) {
    arena_release(&suite->arena);
}

static Acceptances take_acceptances(Arena *arena, const char *text) {
    Acceptances acceptances = {0};
    Sections sections = sections_parse(arena, text, SUITE_FILE);
    for (uint32_t i = 0; i < sections.count; i++)
        if (!strcasecmp(sections.items[i].kind, "accept"))
            *LIST_PUSH(arena, acceptances) = acceptance_take(arena, &sections.items[i], SUITE_FILE);
    return acceptances;
}

Acceptances acceptances_read(Arena *arena, const char *text) {
    Error error;
    Escape escape = {.error = &error}, *outer = arena->escape;
    arena->escape = &escape;
    if (setjmp(escape.target)) {
        arena->escape = outer;
        return (Acceptances){0};
    }
    Acceptances acceptances = take_acceptances(arena, text);
    arena->escape = outer;
    return acceptances;
}
