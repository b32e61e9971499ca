#include "device/chosen.h"

#include <stdlib.h>
#include <string.h>

#include "device/module.h"
#include "device/ranges.h"

// Whether `name` is a run of whole parts of `full` that holds the function's own name.
static bool is_part_of(const char *full, const char *name) {
    size_t length = strlen(name);
    int depth = 0;
    for (const char *at = full; *at; at++) {
        bool starts_part = !depth && (at == full || strchr(": ", at[-1]));
        if (starts_part && !strncmp(at, name, length) && strchr("<(", at[length]))
            return true;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return false;
}

bool kernel_is_named(const char *mangled, const char *name) {
    if (!strcmp(mangled, name))
        return true;
    char *full = demangle_kernel(mangled);
    bool is_named = full && is_part_of(full, name);
    free(full);
    return is_named;
}

static bool is_met(const LaunchChoice *choice, const LaunchIdentity *launch) {
    switch (choice->kind) {
    case CHOOSE_NUMBERS: return launch->number >= choice->first && launch->number <= choice->last;
    case CHOOSE_KERNEL: return kernel_is_named(launch->kernel, choice->name);
    case CHOOSE_RANGE: return ranges_include(launch->ranges, choice->name);
    default: return true;
    }
}

bool launch_is_before_timing(Choices *choices, const LaunchIdentity *launch) {
    if (!choices->is_timing && is_met(&choices->time_from, launch))
        choices->is_timing = true;
    return !choices->is_timing || stopwatch_says_set_up();
}

bool launch_is_chosen(Choices *choices, const LaunchIdentity *launch) {
    uint32_t met = 0;
    for (uint32_t i = 0; i < MIN(choices->chosen_count, MAX_CHOICES); i++)
        met |= (uint32_t)is_met(&choices->chosen[i], launch) << i;
    choices->met |= met;
    return met || !choices->chosen_count;
}
