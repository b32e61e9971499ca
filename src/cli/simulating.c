#include "cli/simulating.h"

#include "gpu/description.h"

static const char *const mode_names[] = {[MODE_TIMING] = "timing", [MODE_COUNT] = "count"};
static const char *const cache_names[] = {[CACHE_WARM] = "warm", [CACHE_COLD] = "cold"};

bool simulating_take_option(Simulating *request, int option, const char *value, Error *error) {
    switch (option) {
    case 'o': request->path = value; return true;
    case OPTION_GPU: request->gpu = value; return true;
    case OPTION_SET:
        if (request->change_count == MOST_CHANGES)
            return error_set(error, ERROR_INVALID, "--set may be given %d times", MOST_CHANGES);
        request->changes[request->change_count++] = value;
        return true;
    case OPTION_MODE:
        return parse_choice("--mode", value, mode_names, COUNT_OF(mode_names), &request->mode,
                            error);
    case OPTION_CACHE:
        return parse_choice("--cache", value, cache_names, COUNT_OF(cache_names), &request->cache,
                            error);
    default:
        return parse_whole("--max-instructions", value, 1, UINT64_C(1000000000000000000),
                           &request->max_instructions, error);
    }
}

bool simulating_change_gpu(const Simulating *request, Gpu *gpu, Error *error) {
    bool ok = true;
    for (unsigned i = 0; ok && i < request->change_count; i++)
        ok = gpu_set(gpu, request->changes[i], error);
    if (ok && gpu_check(gpu, error))
        return true;
    error_prefix(error, "--set: ");
    return false;
}

void simulating_list_changes(const Simulating *request, Text *changes) {
    for (unsigned i = 0; i < request->change_count; i++)
        text_format(changes, "%s%s", changes->length ? ", " : "", request->changes[i]);
}

bool simulating_store(const Simulating *request, Profile *profile, const Gpu *gpu,
                      const char *changes, const char *description, Error *error) {
    return profile_set_text(profile, FACT_GPU, gpu->name, error) &&
           profile_set_text(profile, FACT_GPU_CHANGES, *changes ? changes : NULL, error) &&
           profile_set_text(profile, FACT_GPU_DESCRIPTION, description, error) &&
           profile_set_text(profile, FACT_MODE, mode_names[request->mode], error) &&
           profile_set_text(profile, FACT_CACHE, cache_names[request->cache], error) &&
           profile_set_text(profile, FACT_MODEL_VERSION, WARPGAUGE_VERSION, error);
}

bool add_choice(Choices *choices, const char *option, const char *value, Error *error) {
    if (choices->chosen_count == MAX_CHOICES)
        return error_set(error, ERROR_INVALID, "%s may be given %d times", option, MAX_CHOICES);
    if (choice_parse(&choices->chosen[choices->chosen_count++], value, error))
        return true;
    error_prefix(error, "%s: ", option);
    return false;
}

bool check_choices_met(const Choices *choices, const char *option) {
    uint64_t unmet = ~(uint64_t)choices->met & low_bits(MIN(choices->chosen_count, MAX_CHOICES));
    FOR_EACH_BIT (i, unmet)
        say("%s: nothing matched %s", option, choice_words(&choices->chosen[i]).text);
    return !unmet;
}
