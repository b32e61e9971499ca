#include "record/changed.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/folders.h"
#include "base/git.h"
#include "base/names.h"

static bool has(const NameTable *table, const char *name, size_t length) {
    return names_find(table, name, length) != NAME_MISSING;
}

// False if it was there already.
static bool add(NameTable *table, Arena *arena, const char *name, size_t length) {
    return !has(table, name, length) && names_put(table, arena, name, length, 0);
}

static const char *identity_of(const Definition *definition, Arena *arena) {
    size_t size = strlen(definition->name) + 18;
    char *identity = ARENA_NEW(arena, char, size);
    snprintf(identity, size, "%s %llx", definition->name, (unsigned long long)definition->hash);
    return identity;
}

// A member function uses its class.
static bool uses(const Definition *definition, const NameTable *names) {
    for (const char *scope = definition->name, *end; (end = strstr(scope, "::")); scope = end + 2)
        if (has(names, scope, (size_t)(end - scope)))
            return true;
    for (uint32_t i = 0; i < definition->token_count; i++)
        if (has(names, definition->tokens[i].text, definition->tokens[i].length))
            return true;
    return false;
}

typedef struct {
    NameList functions, others;
} Changes;

static Changes changes_between(const Definitions *before, const Definitions *after, Arena *arena) {
    NameTable old = {0}, functions = {0}, others = {0};
    for (uint32_t i = 0; i < before->count; i++) {
        const char *identity = identity_of(&before->items[i], arena);
        add(&old, arena, identity, strlen(identity));
    }
    bool *is_edited = ARENA_NEW(arena, bool, after->count + 1);
    for (uint32_t i = 0; i < after->count; i++) {
        const char *identity = identity_of(&after->items[i], arena);
        is_edited[i] = !has(&old, identity, strlen(identity));
    }
    // A change to a struct reaches the array of it, and then the functions that use the array.
    Changes changes = {0};
    for (uint32_t known = UINT32_MAX; known != others.count;) {
        known = others.count;
        for (uint32_t i = 0; i < after->count; i++) {
            const Definition *definition = &after->items[i];
            NameTable *table = definition->is_function ? &functions : &others;
            NameList *list = definition->is_function ? &changes.functions : &changes.others;
            size_t length = strlen(definition->name);
            if (!has(table, definition->name, length) &&
                (is_edited[i] || uses(definition, &others))) {
                add(table, arena, definition->name, length);
                *LIST_PUSH(arena, *list) = definition->name;
            }
        }
    }
    return changes;
}

NameList functions_changed_between(const Definitions *before, const Definitions *after,
                                   Arena *arena) {
    return changes_between(before, after, arena).functions;
}

typedef struct {
    Arena *arena;
    const char *root, *commit;
    Text text, errors;
    NameTable files; // that were read
    Definitions before, after;
    bool header_changed;
} Comparer;

static bool matches(const char *pattern, const char *path) {
    return !fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD);
}

static bool is_header(const char *path) {
    return matches("*.@(h|hh|hpp|hxx|h++|cuh|inl|ipp|tpp|tcc|inc)", path);
}

static bool is_source(const char *path) {
    return is_header(path) || matches("*.@(c|cc|cpp|cxx|c++|cu)", path);
}

static const char *keep_text(Comparer *comparer) {
    if (comparer->text.failed)
        escape_with(comparer->arena->escape, ERROR_NO_MEMORY, "out of memory");
    const char *kept =
        arena_string(comparer->arena, text_string(&comparer->text), comparer->text.length);
    text_clear(&comparer->text);
    return kept;
}

// Leaves its output in `text`. A status above `most` is an error.
static int run_git(Comparer *comparer, const char *const *argv, int most) {
    Escape *escape = comparer->arena->escape;
    text_clear(&comparer->errors);
    Invocation git = {.argv = argv,
                      .folder = comparer->root,
                      .variables = WORDS(WITHOUT_GIT_VARIABLES),
                      .output = &comparer->text,
                      .errors = &comparer->errors};
    Ending ending;
    if (!process_run(&git, &ending, escape->error))
        longjmp(escape->target, 1);
    if (ending.status > most)
        escape_with(escape, ERROR_SYSTEM, "git %s failed: %s", argv[1],
                    last_lines(text_string(&comparer->errors), 3, 500));
    return ending.status;
}

static void read_versions(Comparer *comparer, const char *path, bool is_edited) {
    Arena *arena = comparer->arena;
    text_format(&comparer->text, "%s/%s", comparer->root, path);
    Error missing; // it was deleted
    file_read_whole(keep_text(comparer), &comparer->text, &missing);
    uint32_t first = comparer->after.count;
    outline_source(keep_text(comparer), arena, &comparer->after);
    if (!is_edited) {
        for (uint32_t i = first; i < comparer->after.count; i++)
            *LIST_PUSH(arena, comparer->before) = comparer->after.items[i];
        return;
    }
    comparer->header_changed |= is_header(path);
    text_format(&comparer->text, "%s:%s", comparer->commit, path);
    enum { ABSENT = 128 };
    run_git(comparer, WORDS("git", "cat-file", "blob", keep_text(comparer)), ABSENT);
    outline_source(keep_text(comparer), arena, &comparer->before);
}

// The command lists paths, each ended by NUL. Gives whether any was new to us.
static bool read_files(Comparer *comparer, const char *const *argv, bool are_edited) {
    run_git(comparer, argv, are_edited ? 0 : 1);
    size_t length = comparer->text.length, known = comparer->files.count;
    const char *paths = keep_text(comparer);
    for (const char *path = paths; path < paths + length; path += strlen(path) + 1)
        if (is_source(path) && add(&comparer->files, comparer->arena, path, strlen(path)))
            read_versions(comparer, path, are_edited);
    return comparer->files.count != known;
}

// What changed in a header reaches files that did not change.
static bool read_users(Comparer *comparer, const NameList *names) {
    enum { MOST_SOUGHT = 100 };
    static const char *const start[] = {"git", "grep", "-lzwFI", "--no-color"};
    if (names->count > MOST_SOUGHT) // reading every file is then faster
        return read_files(comparer, WORDS("git", "ls-files", "-z"), false);
    const char *argv[COUNT_OF(start) + 2 * MOST_SOUGHT + 1];
    const char **word = mempcpy(argv, start, sizeof start);
    for (uint32_t i = 0; i < names->count; i++) {
        *word++ = "-e";
        *word++ = names->items[i];
    }
    *word = NULL;
    return names->count && read_files(comparer, argv, false);
}

static NameList compare_tree(Comparer *comparer) {
    read_files(comparer,
               WORDS("git", "diff", "--name-only", "-z", "--no-renames", comparer->commit, "--"),
               true);
    read_files(comparer, WORDS("git", "ls-files", "-z", "--others", "--exclude-standard"), true);
    Changes changes;
    do
        changes = changes_between(&comparer->before, &comparer->after, comparer->arena);
    while (comparer->header_changed && read_users(comparer, &changes.others));
    return changes.functions;
}

static bool try_comparing(Comparer *comparer, NameList *names) {
    if (setjmp(comparer->arena->escape->target))
        return false;
    *names = compare_tree(comparer);
    return true;
}

bool changed_functions(const char *folder, const char *revision, Arena *arena, NameList *names,
                       Error *error) {
    GitCommit commit;
    Comparer comparer = {.arena = arena, .root = git_root(folder, arena, error)};
    if (!comparer.root || !git_commit(folder, revision, arena, &commit, error))
        return false;
    comparer.commit = commit.hash;
    Escape escape = {.error = error}, *outer = arena->escape;
    arena->escape = &escape;
    bool ok = try_comparing(&comparer, names);
    arena->escape = outer;
    text_release(&comparer.text);
    text_release(&comparer.errors);
    return ok;
}
