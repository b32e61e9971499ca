#include "suite/overlay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/git.h"
#include "base/replacing.h"

enum { COPIED_AT_ONCE = 200 };

// Takes over the text, in which each path ends with a NUL.
static void split_paths(Arena *arena, Text *text, Strings *paths) {
    size_t length = text->length;
    const char *kept = text_kept(arena, text);
    for (const char *at = kept; at < kept + length; at += strlen(at) + 1)
        strings_add(arena, paths, at);
}

static bool list(Arena *arena, const char *root, const char *const *question, const char *magic,
                 const Strings *named, Strings *paths, Error *error) {
    Strings argv = {0};
    strings_add_all(arena, &argv, WORDS("git", "--no-optional-locks"));
    strings_add_all(arena, &argv, question);
    strings_add(arena, &argv, "--");
    for (uint32_t i = 0; i < named->count; i++)
        strings_add(arena, &argv, arena_format(arena, ":(%s)%s", magic, named->items[i]));
    Text output = {0};
    bool ok = process_check(&(Invocation){.argv = argv.items,
                                          .folder = root,
                                          .variables = WORDS(WITHOUT_GIT_VARIABLES),
                                          .output = &output},
                            error);
    split_paths(arena, &output, paths);
    return ok;
}

bool overlay_list_changes(Arena *arena, const char *root, const Strings *left_out, Strings *paths,
                          bool *are_all_untracked, Error *error) {
    // `git diff` would refresh the user's index; `git status` can be told not to.
    Strings lines = {0};
    if (!list(arena, root,
              WORDS("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
              "literal,exclude", left_out, &lines, error))
        return false;
    *are_all_untracked = true;
    for (uint32_t i = 0; i < lines.count; i++) {
        strings_add(arena, paths, lines.items[i] + strlen("XY "));
        *are_all_untracked &= *lines.items[i] == '?';
    }
    return true;
}

bool overlay_list_under(Arena *arena, const char *root, const Strings *named, Strings *paths,
                        Error *error) {
    Strings files = {0};
    if (!list(arena, root, WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
              "literal", named, &files, error))
        return false;
    // The closing "/." marks a folder that is only removed.
    for (uint32_t i = 0; i < named->count; i++) {
        struct stat status;
        const char *path = named->items[i];
        if (stat(arena_format(arena, "%s/%s", root, path), &status))
            return error_set(error, ERROR_NOT_FOUND, "benchmark_files: there is no %s", path);
        if (S_ISDIR(status.st_mode) || !strings_have(&files, path))
            strings_add(arena, paths,
                        S_ISDIR(status.st_mode) ? arena_format(arena, "%s/.", path) : path);
    }
    // Committing a file must not change its place in the list.
    uint32_t first = paths->count;
    strings_add_all(arena, paths, files.items);
    qsort(paths->items + first, files.count, sizeof *paths->items, strings_order);
    return true;
}

static bool write_paths(FILE *file, const void *context, Error *error) {
    (void)error;
    const Strings *paths = context;
    for (uint32_t i = 0; i < paths->count; i++)
        fwrite(paths->items[i], 1, strlen(paths->items[i]) + 1, file);
    return true;
}

static bool is_only_removed(const char *path) {
    return same_text(strrchr(path, '/'), "/.");
}

bool overlay_make(Arena *arena, const char *folder, const char *root, const Strings *paths,
                  Error *error) {
    const char *files = arena_format(arena, "%s/files", folder);
    bool ok = folder_make(files, error) &&
              replace_file(arena_format(arena, "%s/paths", folder), write_paths, paths, error);
    for (uint32_t next = 0; ok && next < paths->count;) {
        Strings argv = {0};
        strings_add_all(arena, &argv, WORDS("cp", "-RPf", "--parents", "-t", files, "--"));
        uint32_t fixed = argv.count;
        for (; next < paths->count && argv.count < COPIED_AT_ONCE; next++) {
            const char *path = paths->items[next];
            struct stat status;
            if (!is_only_removed(path) && !lstat(arena_format(arena, "%s/%s", root, path), &status))
                strings_add(arena, &argv, path);
        }
        ok = argv.count == fixed ||
             process_check(&(Invocation){.argv = argv.items, .folder = root}, error);
    }
    return ok;
}

static Strings read_paths(Arena *arena, const char *folder, Error *error) {
    Text text = {0};
    Strings paths = {0};
    if (file_read_whole(arena_format(arena, "%s/paths", folder), &text, error) ||
        error->kind == ERROR_NOT_FOUND)
        error->kind = ERROR_NONE;
    split_paths(arena, &text, &paths);
    return paths;
}

// Stops at a link on the way, which could lead out of the checkout, and removes that instead.
static void remove_inside(Arena *arena, const char *checkout, const char *path) {
    const char *joined = arena_format(arena, "%s/%s", checkout, path);
    char *whole = arena_string(arena, joined, strlen(joined)), *end = whole + strlen(whole);
    while (end > whole && (end[-1] == '/' || (end[-1] == '.' && end[-2] == '/')))
        *--end = '\0';
    if (strlen(whole) <= strlen(checkout))
        return;
    for (char *slash = whole + strlen(checkout); (slash = strchr(slash + 1, '/')); *slash = '/') {
        struct stat status;
        *slash = '\0';
        if (lstat(whole, &status) || !S_ISDIR(status.st_mode))
            break;
    }
    folder_remove(whole);
}

bool overlay_apply(Arena *arena, const char *folder, const char *checkout, Error *error) {
    Strings paths = read_paths(arena, folder, error);
    if (error->kind != ERROR_NONE)
        return false;
    for (uint32_t i = 0; i < paths.count; i++)
        remove_inside(arena, checkout, paths.items[i]);
    const char *files = arena_format(arena, "%s/files/.", folder);
    return !paths.count ||
           process_check(&(Invocation){.argv = WORDS("cp", "-RPf", "--", files, checkout)}, error);
}

uint64_t overlay_digest(Arena *arena, const char *folder) {
    Error error;
    Strings paths = read_paths(arena, folder, &error);
    uint64_t digest = 0;
    for (uint32_t i = 0; i < paths.count; i++) {
        Text content = {0};
        if (file_read_whole(arena_format(arena, "%s/files/%s", folder, paths.items[i]), &content,
                            &error))
            digest =
                digest_bytes(digest_text(digest, paths.items[i]), content.bytes, content.length);
        text_release(&content);
    }
    return digest;
}
