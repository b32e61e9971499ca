// The meaning of a suite file's sections. Mistakes leave through the arena's escape.
#pragma once

#include "suite/sections.h"
#include "suite/suite.h"

void suite_take_sections(Suite *suite, const Sections *sections);
Acceptance acceptance_take(Arena *arena, const Section *section, const char *origin);
