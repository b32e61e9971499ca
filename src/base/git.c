#include "base/git.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 32 };

char *git_ask(const char *repository, const char *const *arguments, Arena *arena, Error *error) {
    const char *argv[MOST_ARGUMENTS] = {"git", "--no-optional-locks", "-C", repository};
    for (size_t count = 4; *arguments && count + 1 < MOST_ARGUMENTS; count++)
        argv[count] = *arguments++;
    Text output = {0};
    char *answer = NULL;
    Invocation git = {.argv = argv, .variables = WORDS(WITHOUT_GIT_VARIABLES), .output = &output};
    if (process_check(&git, error)) {
        size_t length = output.length - (output.length && output.bytes[output.length - 1] == '\n');
        if (!(answer = arena_string(arena, output.bytes, length)))
            error_no_memory(error);
    }
    text_release(&output);
    return answer;
}

const char *git_root(const char *repository, Arena *arena, Error *error) {
    return git_ask(repository, WORDS("rev-parse", "--show-toplevel"), arena, error);
}

// Says why a revision may be missing, if git ran at all.
static bool explain_missing(const char *repository, Arena *arena, Error *error) {
    Error other;
    const char *shallow =
        git_ask(repository, WORDS("rev-parse", "--is-shallow-repository"), arena, &other);
    if (!shallow) {
        *error = other;
    } else if (!strcmp(shallow, "true")) {
        other = *error;
        error_set(error, other.kind,
                  "%s; the clone is shallow, so run `git fetch --unshallow` or check out with "
                  "fetch-depth: 0",
                  other.message);
    }
    return false;
}

static uint32_t count_lines(const char *text) {
    uint32_t count = *text != '\0';
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

// Cuts the next field off.
static char *field(char **rest, const char *separator) {
    return *rest ? strsep(rest, separator) : (char *)"";
}

// `option` and `selection` say which commits.
static bool read_log(const char *repository, const char *option, const char *selection,
                     Arena *arena, GitLog *log, Error *error) {
    char *rest =
        git_ask(repository,
                WORDS("log", "--no-show-signature", "--encoding=UTF-8", "--topo-order", "--reverse",
                      "--format=%H%n%P%n%ct%n%an%n%s", option, "--end-of-options", selection, "--"),
                arena, error);
    if (!rest)
        return false;
    log->count = count_lines(rest) / 5;
    if (!(log->items = ARENA_NEW(arena, GitCommit, log->count)))
        return error_no_memory(error);
    for (GitCommit *commit = log->items; commit < log->items + log->count; commit++) {
        commit->hash = field(&rest, "\n");
        char *parents = field(&rest, "\n");
        commit->parent = *parents ? field(&parents, " ") : NULL;
        commit->time = strtoll(field(&rest, "\n"), NULL, 10);
        commit->author = field(&rest, "\n");
        commit->subject = field(&rest, "\n");
    }
    return true;
}

bool git_commit(const char *repository, const char *revision, Arena *arena, GitCommit *commit,
                Error *error) {
    Text name = {0};
    text_format(&name, "%s^{commit}", revision);
    const char *hash =
        git_ask(repository, WORDS("rev-parse", "--verify", "--end-of-options", text_string(&name)),
                arena, error);
    text_release(&name);
    GitLog log = {0};
    if (hash && !read_log(repository, "--max-count=1", hash, arena, &log, error))
        return false;
    if (log.count) {
        *commit = log.items[0];
        return true;
    }
    error_set(error, ERROR_NOT_FOUND, "git knows no commit '%s'", revision);
    return explain_missing(repository, arena, error);
}

bool git_log(const char *repository, const char *range, bool first_parents_only, Arena *arena,
             GitLog *log, Error *error) {
    if (read_log(repository, first_parents_only ? "--first-parent" : "--topo-order", range, arena,
                 log, error))
        return true;
    error_set(error, ERROR_NOT_FOUND, "git knows no commits '%s'", range);
    return explain_missing(repository, arena, error);
}

bool git_tags(const char *repository, const char *pattern, Arena *arena, GitTags *tags,
              Error *error) {
    static const char format[] =
        "--format=%(refname:strip=2) %(if)%(*objectname)%(then)%(*objecttype) %(*objectname)"
        "%(else)%(objecttype) %(objectname)%(end)";
    char *rest =
        git_ask(repository,
                WORDS("-c", "versionsort.suffix=-", "-c", "versionsort.suffix=a", "-c",
                      "versionsort.suffix=b", "-c", "versionsort.suffix=rc", "tag", "--list",
                      "--no-column", "--sort=version:refname", format, "--", pattern),
                arena, error);
    if (!rest)
        return false;
    *tags = (GitTags){ARENA_NEW(arena, GitTag, count_lines(rest)), 0};
    if (!tags->items)
        return error_no_memory(error);
    while (rest && *rest) {
        char *line = field(&rest, "\n");
        const char *name = field(&line, " "), *type = field(&line, " ");
        if (!strcmp(type, "commit"))
            tags->items[tags->count++] = (GitTag){name, field(&line, " ")};
    }
    return true;
}

const char *git_merge_base(const char *repository, const char *one, const char *other, Arena *arena,
                           Error *error) {
    GitCommit first, second;
    if (!git_commit(repository, one, arena, &first, error) ||
        !git_commit(repository, other, arena, &second, error))
        return NULL;
    const char *base =
        git_ask(repository, WORDS("merge-base", first.hash, second.hash), arena, error);
    if (!base) {
        error_set(error, ERROR_NOT_FOUND, "'%s' and '%s' have no commit in common", one, other);
        explain_missing(repository, arena, error);
    }
    return base;
}

bool git_has_changes(const char *repository, bool *changed, Error *error) {
    Arena arena = {0};
    const char *changes =
        git_ask(repository, WORDS("status", "--porcelain", "--untracked-files=no"), &arena, error);
    bool ok = changes;
    *changed = ok && *changes;
    arena_release(&arena);
    return ok;
}
