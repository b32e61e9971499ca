// What the parts of a checkup share. All of it may leave by the arena's escape.
#pragma once

#include "doctor/checkup.h"
#include "ptx/fatbin.h"

// The result lasts until the next is added; set its cure, if there is one.
Check *report_check(Checkup *checkup, Health health, const char *subject, const char *format, ...)
    PRINTF_LIKE(4, 5);

char *checkup_text(Checkup *checkup, const char *format, ...) PRINTF_LIKE(2, 3);

// Both NULL where there is none.
const char *find_on_path(Checkup *checkup, const char *name);
const char *find_stand_in(Checkup *checkup, const char *soname);

// What a helper prints on its standard output; NULL if it fails or takes too long.
char *output_of(Checkup *checkup, const char *const *argv, const char *const *variables);

void examine_host(Checkup *checkup);
void examine_program(Checkup *checkup);
void examine_permission(Checkup *checkup, const char *path);
void examine_native(Checkup *checkup, const char *path, Bytes file);
// `script` may be NULL.
void examine_python(Checkup *checkup, const char *interpreter, const char *script);
