#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "doctor/examining.h"

static char *keep(Checkup *checkup, Text *text) {
    Arena *arena = &checkup->arena;
    if (text->failed)
        escape_with(arena->escape, ERROR_NO_MEMORY, "out of memory");
    char *kept = arena_string(arena, text_string(text), text->length);
    text_release(text);
    return kept;
}

char *checkup_text(Checkup *checkup, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return keep(checkup, &text);
}

Check *report_check(Checkup *checkup, Health health, const char *subject, const char *format, ...) {
    Text finding = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&finding, format, arguments);
    va_end(arguments);
    Check *check = LIST_PUSH(&checkup->arena, checkup->checks);
    *check = (Check){subject, keep(checkup, &finding), NULL, health, checkup->at_program};
    return check;
}

const char *find_on_path(Checkup *checkup, const char *name) {
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        const char *path =
            checkup_text(checkup, "%.*s%s/%s", length, folder, length ? "" : ".", name);
        struct stat status;
        if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK))
            return path;
        folder += length + (folder[length] == ':');
    }
    return NULL;
}

// As the redirect chooses: the driver's libraries have version 1, whatever their files are called.
const char *find_stand_in(Checkup *checkup, const char *soname) {
    const char *suffix = strstr(soname, ".so.");
    if (!suffix || (strncmp(soname, "libcu", 5) && strncmp(soname, "libnvidia-ml.", 13)))
        return NULL;
    long versions[] = {1, strtol(suffix + strlen(".so."), NULL, 10)};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        const char *path = checkup_text(checkup, "%s%.*s.so.%ld", checkup->libraries,
                                        (int)(suffix - soname), soname, versions[i]);
        if (!access(path, R_OK))
            return path;
    }
    return NULL;
}

char *output_of(Checkup *checkup, const char *const *argv, const char *const *variables) {
    enum { PATIENCE_S = 60 };
    Text output = {0}, errors = {0};
    Error ignored;
    bool ok = process_check(&(Invocation){.argv = argv,
                                          .variables = variables,
                                          .output = &output,
                                          .errors = &errors,
                                          .timeout_s = PATIENCE_S},
                            &ignored);
    text_release(&errors);
    char *kept = keep(checkup, &output);
    return ok ? kept : NULL;
}

bool checkup_make(Checkup *checkup, Error *error) {
    Escape escape = {.error = error};
    checkup->arena.escape = &escape;
    if (setjmp(escape.target)) {
        checkup->arena.escape = NULL;
        return false;
    }
    examine_host(checkup);
    checkup->at_program = true;
    if (checkup->command[0])
        examine_program(checkup);
    checkup->arena.escape = NULL;
    return true;
}

Prognosis checkup_prognosis(const Checkup *checkup) {
    bool is_doubtful = checkup->command[0] && !checkup->uses_cuda;
    for (uint32_t i = 0; i < checkup->checks.count; i++) {
        const Check *check = &checkup->checks.items[i];
        if (check->health == HEALTH_PROBLEM)
            return CANNOT_RUN;
        is_doubtful |= check->of_program && check->health == HEALTH_WARNING;
    }
    return is_doubtful ? MAY_RUN : CAN_RUN;
}
