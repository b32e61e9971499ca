// What `run` and `replay` share: the card, the mode, and the profile that comes out.
#pragma once

#include "cli/command.h"
#include "cli/recording.h"

// A command's further options are numbered from OPTION_AFTER_SIMULATING.
enum {
    OPTION_GPU = OPTION_OWN,
    OPTION_SET,
    OPTION_MODE,
    OPTION_CACHE,
    OPTION_MAX_INSTRUCTIONS,
    OPTION_AFTER_SIMULATING
};

// clang-format off
#define SIMULATION_OPTIONS \
    {OPTION_SET, "set", "KEY=VALUE", "change a key of its description; may be repeated"}, \
    {OPTION_MODE, "mode", "timing|count", "count is faster, and gives counts but no times"}, \
    {OPTION_CACHE, "cache", "warm|cold", \
     "cold empties L2 before every launch, as Nsight Compute does"}, \
    {OPTION_MAX_INSTRUCTIONS, "max-instructions", "N", \
     "stop a launch after N warp instructions (default 1e11)"}, \
    {'o', "output", "PROFILE", "keep the results, for `show` and `compare`"}
// clang-format on

enum { MOST_CHANGES = 256 };
enum { CACHE_WARM, CACHE_COLD };

typedef struct {
    const char *gpu, *path;
    const char *changes[MOST_CHANGES];
    unsigned change_count, mode, cache;
    uint64_t max_instructions;
} Simulating;

bool simulating_take_option(Simulating *request, int option, const char *value, Error *error);

// Applies --set.
bool simulating_change_gpu(const Simulating *request, Gpu *gpu, Error *error);
void simulating_list_changes(const Simulating *request, Text *changes);

// `changes` may be empty.
bool simulating_store(const Simulating *request, Profile *profile, const Gpu *gpu,
                      const char *changes, const char *description, Error *error);

// For an option that may be repeated.
bool add_choice(Choices *choices, const char *option, const char *value, Error *error);
// Says which of the choices no launch has met. True if there is none.
bool check_choices_met(const Choices *choices, const char *option);
